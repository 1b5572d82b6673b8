#pragma once

#include "graph/primitives.h"

// The strided copies behind common operators. Where there can be an error, an axis may count from
// the end.
namespace tegula {

Result<int64_t> resolve_axis(int64_t axis, size_t rank);

/// Whether it has each of 0 to `rank - 1` once.
bool is_order_of(const Shape& axes, size_t rank);

StridedCopy whole_copy(const Shape& shape);
/// Both shapes have the same rank.
StridedCopy broadcasting(const Shape& input, const Shape& output);
Result<StridedCopy> concatenation(const std::vector<Shape>& inputs, int64_t axis);
Result<StridedCopy> transposition(const Shape& input, const Shape& source_axes);
StridedCopy slice(const Shape& input, size_t axis, int64_t begin, int64_t size);
StridedCopy padding(const Shape& input, const Shape& before, const Shape& after, uint64_t fill);

}  // namespace tegula
