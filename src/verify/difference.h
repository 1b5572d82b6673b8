#pragma once

#include "graph/graph.h"

namespace tegula::verify {

/// Between two tensors, in stored values.
struct Difference {
  int64_t count = 0;  ///< Of the elements that differ; for floats, by more than the tolerance.
  double largest = 0;
  Shape index;  ///< Of the first element that differs by that much.
  double expected = 0;
  double actual = 0;
};

/// Both have the same type and shape. Integers must be equal. A float may be off by `tolerance`
/// times the largest finite magnitude in `expected`; NaN equals only NaN.
Difference difference_between(const Tensor& expected, const Tensor& actual, double tolerance);

/// The position of an element of a row-major tensor.
Shape index_of(int64_t offset, const Shape& shape);

}  // namespace tegula::verify
