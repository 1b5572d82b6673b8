#pragma once

#include "import/value.h"

// Rearrangements of values. They keep the quantization, take axes that count from the end, and add
// no node where nothing would move.
namespace tegula::importing {

int64_t axis_in(const Value& value, int64_t axis);

/// One size may be -1.
Value reshape(const Value& value, Shape shape);
Shape resolved_shape(Shape shape, int64_t elements);
Value with_axis(const Value& value, int64_t axis);
Value without_axis(const Value& value, int64_t axis);
/// The shape without those axes, or if none is listed without every axis of size 1.
Shape squeezed(const Value& value, const Shape& axes);

Value transpose(const Value& value, const Shape& axes);
Value swap_last_axes(const Value& value);

/// `count` elements along an axis, `step` apart.
struct Run {
  int64_t first = 0;
  int64_t count = 0;
  int64_t step = 1;
};
Value take(const Value& value, const std::vector<Run>& runs);
Value take(const Value& value, int64_t axis, Run run);

Value concatenate(const std::vector<Value>& values, int64_t axis);
Value stack(std::vector<Value> values, int64_t axis);
Value broadcast(const Value& value, const Shape& shape);

/// `fill` is a constant of one element; without it, the padding is the zero point.
Value pad(const Value& value, const Shape& before, const Shape& after,
          const std::optional<Value>& fill = {});

/// What lies beyond the ends of an axis.
enum class Edge : uint8_t { kRepeat, kMirror, kMirrorWithEdge, kWrap };
Value extend(Value value, const Shape& before, const Shape& after, Edge edge);

Value tile(Value value, const Shape& counts);

/// `size / block`, which must be whole.
int64_t divided(int64_t size, int64_t block);

/// Constant indices that are evenly spaced, or that repeat each element alike, become a copy.
Value gather(const Value& value, const Value& indices, int64_t axis, int64_t batch_axes = 0);

}  // namespace tegula::importing
