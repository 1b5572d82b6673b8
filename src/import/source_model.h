#pragma once

#include "import/options.h"
#include "import/stages/driver.h"

namespace tegula {

/// A model's file, read and cut to its outputs, which can then be imported for any sizes. It is
/// safe from any thread. Its calls refuse as an importer's do.
class SourceModel {
 public:
  virtual ~SourceModel() = default;

  /// With its weights files.
  virtual int64_t file_bytes() const = 0;
  /// With those sizes, where they are given.
  virtual DeclaredPorts ports(const ShapeSet& shapes) const = 0;
  /// It takes the options that differ from one import to the next: the shapes, the freedom and the
  /// trace.
  virtual Graph graph(const ImportOptions& options) const = 0;
  /// The tensors have their values as data.
  virtual std::vector<Tensor> run(std::vector<Tensor> inputs, importing::Driver& driver) const = 0;
};

using OpenedSource = Result<std::shared_ptr<const SourceModel>>;

inline Result<Graph> graph_of(const SourceModel& source, const ImportOptions& options) {
  const importing::Budget budget(source.file_bytes());
  return importing::catching([&] { return source.graph(options); });
}

}  // namespace tegula
