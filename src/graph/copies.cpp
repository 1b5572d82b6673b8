#include "graph/copies.h"

#include <algorithm>
#include <numeric>

namespace tegula {

bool is_order_of(const Shape& axes, size_t rank) {
  Shape sorted = axes;
  std::ranges::sort(sorted);
  for (int64_t axis = 0; axis < std::ssize(sorted); ++axis) {
    if (sorted[axis] != axis) return false;
  }
  return axes.size() == rank;
}

StridedCopy whole_copy(const Shape& shape) {
  const Shape origin(shape.size(), 0);
  StridedCopy copy{shape, origin, {{origin, origin, shape, Shape(shape.size(), 1)}}};
  std::iota(copy.source_axes.begin(), copy.source_axes.end(), 0);
  return copy;
}

StridedCopy broadcasting(const Shape& input, const Shape& output) {
  StridedCopy copy = whole_copy(output);
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (input[axis] != output[axis]) copy.boxes[0].source_step[axis] = 0;
  }
  return copy;
}

Result<int64_t> resolve_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) return fail("axis {} is outside rank {}", axis, rank);
  return axis < 0 ? axis + count : axis;
}

Result<StridedCopy> concatenation(const std::vector<Shape>& inputs, int64_t axis) {
  if (inputs.empty()) return fail("it has no inputs");
  TG_ASSIGN(axis, resolve_axis(axis, inputs[0].size()));
  StridedCopy copy = whole_copy(inputs[0]);
  for (size_t i = 1; i < inputs.size(); ++i) {
    Shape across = inputs[i];
    if (across.size() == copy.shape.size()) across[axis] = copy.shape[axis];
    if (across != copy.shape) {
      return fail("shapes {} and {} cannot be joined along axis {}", to_string(inputs[0]),
                  to_string(inputs[i]), axis);
    }
    copy.boxes.push_back(whole_copy(inputs[i]).boxes[0]);
    copy.boxes[i].target_start[axis] = copy.shape[axis];
    copy.shape[axis] += inputs[i][axis];
  }
  return copy;
}

Result<StridedCopy> transposition(const Shape& input, const Shape& source_axes) {
  if (source_axes.size() != input.size()) {
    return fail("it orders {} axes, but its input has {}", source_axes.size(), input.size());
  }
  Shape axes;
  Shape shape;
  for (const int64_t axis : source_axes) {
    TG_ASSIGN(const int64_t resolved, resolve_axis(axis, input.size()));
    axes.push_back(resolved);
    shape.push_back(input[resolved]);
  }
  StridedCopy copy = whole_copy(shape);
  copy.source_axes = axes;
  return copy;
}

StridedCopy slice(const Shape& input, size_t axis, int64_t begin, int64_t size) {
  Shape shape = input;
  shape[axis] = size;
  StridedCopy copy = whole_copy(shape);
  copy.boxes[0].source_start[axis] = begin;
  return copy;
}

StridedCopy padding(const Shape& input, const Shape& before, const Shape& after, uint64_t fill) {
  StridedCopy copy = whole_copy(input);
  for (size_t axis = 0; axis < input.size(); ++axis) copy.shape[axis] += before[axis] + after[axis];
  copy.boxes[0].target_start = before;
  copy.fill = fill;
  return copy;
}

}  // namespace tegula
