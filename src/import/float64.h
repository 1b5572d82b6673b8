#pragma once

#include "import/value.h"

// Backends know float64 only element by element, so the other primitives are built from that here.
namespace tegula::importing {

/// Whether the primitive would take the bits of a float64 for an integer.
bool computes_in_float64(const Primitive& op, const std::vector<Value>& inputs);

Value apply_in_float64(const Primitive& op, const std::vector<Value>& inputs, const Value& like);

/// From any type, and to that of `like`.
Value to_float64(const Value& value);
Value from_float64(const Value& value, const Value& like);

}  // namespace tegula::importing
