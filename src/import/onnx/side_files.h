#pragma once

#include <set>

#include "import/onnx/model.h"
#include "import/options.h"

namespace tegula::onnx {

/// The files in a model's folder that hold its weights.
class SideFiles {
 public:
  explicit SideFiles(const ImportOptions& options);

  /// While the model is read. A file that cannot be read is an error only where a part is needed.
  void read_ahead(const std::string& location);
  int64_t bytes() const { return bytes_; }

  Bytes part(const std::string& location, uint64_t offset, uint64_t length) const;

  /// For a part of one of these files, or of the model's own.
  Constant constant(const Bytes& part, int32_t type) const;

 private:
  std::string real_path(const std::string& location) const;
  Bytes open(const std::string& location);

  std::string model_path_;
  std::shared_ptr<SourceMemory> memory_;
  ByName<Bytes> by_real_path_;
  std::set<const uint8_t*> in_budget_;
  ByName<Result<Bytes>> by_location_;
  int64_t bytes_ = 0;
};

}  // namespace tegula::onnx
