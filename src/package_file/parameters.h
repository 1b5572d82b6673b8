#pragma once

#include "base/bytes.h"
#include "graph/primitives.h"
#include "weights/recipes.h"

// A primitive's fields as bytes, in order: numbers as they lie in memory, a list after its 32-bit
// length, an optional value after a byte that says whether it is there. Fields past the end keep
// their defaults, so a primitive may gain fields at its end with no new format version.
namespace tegula {

Bytes encode_primitive(const Primitive& op);

/// `index` is into `Primitive`. The result has not been validated.
Result<Primitive> decode_primitive(size_t index, ByteSpan parameters);

// The same for the other variants.
Bytes encode_composite(const CompositeOp& op);
Result<CompositeOp> decode_composite(size_t index, ByteSpan parameters);
Bytes encode_recipe(const Recipe& recipe);
Result<Recipe> decode_recipe(size_t index, ByteSpan parameters);

}  // namespace tegula
