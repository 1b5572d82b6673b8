#pragma once

#include "graph/graph.h"

namespace tegula::exporting {

/// A tensor of the file that is being written.
using Id = int32_t;
inline constexpr Id kNoTensor = -1;

/// The plain operators that every format has for moving elements.
class Mover {
 public:
  virtual ~Mover() = default;

  virtual Shape shape_of(Id id) const = 0;
  virtual Id reshape(Id id, const Shape& shape) = 0;
  virtual Id slice(Id id, const Shape& first, const Shape& counts, const Shape& steps) = 0;
  /// The axes never leave the elements in their order.
  virtual Id transpose(Id id, const Shape& axes) = 0;
  virtual Id broadcast(Id id, const Shape& shape) = 0;
  /// `fill` has the bits of one element.
  virtual Id pad(Id id, const Shape& before, const Shape& after, uint64_t fill) = 0;
  virtual Id concatenate(const std::vector<Id>& parts, int64_t axis) = 0;
};

/// With only those steps that do something.
Id write_copy(Mover& mover, const StridedCopy& op, std::span<const Id> inputs);
Id write_transposition(Mover& mover, Id id, const Shape& axes);

Shape natural_order(size_t rank);
/// Item `i` of the result is `items[axes[i]]`.
Shape permuted(const Shape& items, const Shape& axes);
Shape inverse_order(const Shape& axes);
/// Whether the axes change the order of elements, and do not just move axes of size 1.
bool moves_elements(const Shape& shape, const Shape& axes);
/// Of a constant.
Tensor transposed(Tensor tensor, const Shape& axes);

/// The same copy, where its output and its inputs have had their axes permuted.
StridedCopy with_axes(StridedCopy op, const Shape& output_axes, const Shape& input_axes);
/// Whether all that it does is to reorder the axes of an input of that shape.
bool only_transposes(const StridedCopy& op, const Shape& input);

}  // namespace tegula::exporting
