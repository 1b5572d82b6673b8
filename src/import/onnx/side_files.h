#pragma once

#include "import/onnx/model.h"

namespace tegula::onnx {

/// The files in a model's folder that hold its weights.
class SideFiles {
 public:
  /// An empty path is that of a model in memory.
  explicit SideFiles(std::string model_path) : model_path_(std::move(model_path)) {}

  Bytes part(const std::string& location, uint64_t offset, uint64_t length);

 private:
  std::string real_path(const std::string& location) const;
  const Bytes& open(const std::string& location);

  std::string model_path_;
  ByName<std::string> paths_;  // By location.
  ByName<Bytes> opened_;       // By real path.
};

}  // namespace tegula::onnx
