#pragma once

#include <set>

#include "import/onnx/model.h"
#include "import/options.h"

namespace tegula::onnx {

/// The files in a model's folder that hold its weights.
class SideFiles {
 public:
  explicit SideFiles(const ImportOptions& options);

  /// For a model that is to be imported again, when other sizes may need other weights.
  void read_ahead(const std::string& location);

  Bytes part(const std::string& location, uint64_t offset, uint64_t length);

  /// For a part of one of these files, or of the model's own.
  Constant constant(const Bytes& part, int32_t type) const;

 private:
  std::string real_path(const std::string& location) const;
  Bytes open(const std::string& location);

  std::string model_path_;
  std::shared_ptr<SourceMemory> memory_;
  ByName<Bytes> by_real_path_;
  std::set<const uint8_t*> in_budget_;
};

}  // namespace tegula::onnx
