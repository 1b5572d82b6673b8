#pragma once

#include "import/onnx/model.h"

// Element types, and the bytes of constants.
namespace tegula::onnx {

std::string type_name(int32_t code);

/// The type that holds such elements. Every float is computed in float32.
DType wide_type(int32_t code);

/// The same, but only where it has just those elements, as an input or an output needs.
DType exact_type(int32_t code);

/// A constant of the wide type, from packed little-endian elements.
Value decode(int32_t code, const Shape& shape, const Bytes& bytes);

/// The files in a model's folder that hold its weights.
class SideFiles {
 public:
  /// An empty path is that of a model in memory.
  explicit SideFiles(std::string model_path) : model_path_(std::move(model_path)) {}

  /// With no length, the rest of the file.
  Bytes part(const std::string& location, uint64_t offset, std::optional<uint64_t> length);

 private:
  Bytes open(const std::string& location) const;

  std::string model_path_;
  ByName<Bytes> opened_;
};

int64_t packed_bytes(int32_t code, const Shape& shape);

}  // namespace tegula::onnx
