#pragma once

#include "import/value.h"

// Primitives whose inputs are all constants.
namespace tegula::importing {

/// With the types and quantization of `likes`. They are computed by `reference`, and paid for from
/// the budget. A large transposition or slice is only described, and computed if it is ever read.
std::vector<Value> fold(Primitive op, const std::vector<Value>& inputs,
                        const std::vector<Value>& likes);

/// A small one is decoded at once.
Constant encoded(Recipe recipe, std::vector<Constant> sources);

/// Checks and pays for a constant of that shape and type, before it is made.
void reserve_constant(const Value& value, int64_t source_bytes = 0);

}  // namespace tegula::importing
