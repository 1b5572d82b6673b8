#pragma once

#include "import/onnx/model.h"
#include "import/onnx/operand.h"

// Element types, and the bytes of constants.
namespace tegula::onnx {

std::string type_name(int32_t code);

/// What holds such elements: for float16 a float32, and for uint16 an int32.
Value wide_kind(int32_t code);

/// The type that an operand's plain form has, with no regard to what it may hold for its source.
int32_t plain_code(const Operand& operand);

/// Refuses a type that no input or output can have.
DType exact_type(int32_t code);
/// Between a value of that exact type and the operand that holds it.
Operand from_port(const Value& value, int32_t code);
Value to_port(const Operand& x, int32_t code);
/// For an operator that takes a uint64 for an int64. A value of 2^63 or more fails the run.
Operand below_sign_bit(const Operand& x);

/// A constant of the wide type, from packed little-endian elements.
Value decode(int32_t code, const Shape& shape, const Constant& bytes);

/// As ONNX's Cast.
Operand cast_to(const Operand& x, int32_t code);

/// Gives a result that has no type that of `like`, if it is held in the same way. Unsigned integers
/// then wrap as their type does.
Operand inheriting(const Operand& result, const std::optional<Operand>& like);

int64_t packed_bytes(int32_t code, const Shape& shape);

}  // namespace tegula::onnx
