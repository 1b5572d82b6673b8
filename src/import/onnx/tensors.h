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

int64_t packed_bytes(int32_t code, const Shape& shape);

}  // namespace tegula::onnx
