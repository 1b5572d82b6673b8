#include "import/movement.h"

#include <algorithm>
#include <numeric>

#include "graph/copies.h"

namespace tegula::importing {
namespace {

std::vector<Run> whole_runs(const Value& value) {
  std::vector<Run> runs;
  for (const int64_t size : value.shape) runs.push_back({0, size});
  return runs;
}

std::optional<Value> gather_by_copy(const Value& value, const Shape& indices, int64_t axis) {
  const int64_t count = std::ssize(indices);
  const int64_t size = value.shape[axis];
  const auto follows = [&](const auto& rule) {
    for (int64_t i = 0; i < count; ++i) {
      if (indices[i] != rule(i)) return false;
    }
    return true;
  };
  const int64_t step = count > 1 ? indices[1] - indices[0] : 1;
  if (follows([&](int64_t i) { return indices[0] + i * step; })) {
    return take(value, axis, {indices[0], count, step});
  }
  if (count % size != 0 || !follows([&](int64_t i) { return i / (count / size); })) return {};
  Shape shape = {element_count(value.shape, 0, axis + 1), 1};
  if (axis + 2 < value.rank())
    shape.push_back(element_count(value.shape, axis + 1) / value.channels());
  if (axis + 1 < value.rank()) shape.push_back(value.channels());
  const Value single = reshape(value, shape);
  shape[1] = count / size;
  return broadcast(single, shape);
}

// The index whose element lies at `position`, which may be beyond either end.
int64_t inside(int64_t position, int64_t size, Edge edge) {
  if (edge == Edge::kRepeat || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = edge == Edge::kWrap ? size : 2 * size - (edge == Edge::kMirror ? 2 : 0);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase - (edge == Edge::kMirror ? 0 : 1);
}

}  // namespace

int64_t axis_in(const Value& value, int64_t axis) {
  return must(resolve_axis(axis, value.shape.size()));
}

Shape resolved_shape(Shape shape, int64_t elements) {
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    must(check_shape(shape));
    *free = elements == 0 ? 0 : std::max<int64_t>(elements / element_count(shape), 1);
  }
  return shape;
}

Value reshape(const Value& value, Shape shape) {
  shape = resolved_shape(std::move(shape), value.elements());
  if (shape == value.shape) return value;
  if (value.is_empty() && std::ranges::count(shape, 0) > 0) return empty(value, shape);
  return apply(Reshape{std::move(shape)}, {value}, value);
}

Value with_axis(const Value& value, int64_t axis) {
  Shape shape = value.shape;
  shape.insert(shape.begin() + must(resolve_axis(axis, shape.size() + 1)), 1);
  return reshape(value, shape);
}

Value without_axis(const Value& value, int64_t axis) {
  Shape shape = value.shape;
  shape.erase(shape.begin() + axis_in(value, axis));
  return reshape(value, shape);
}

Shape squeezed(const Value& value, const Shape& axes) {
  std::vector<bool> is_listed(value.rank());
  for (size_t i = 0; i < axes.size() && value.rank() > 0; ++i)
    is_listed[axis_in(value, axes[i])] = true;
  Shape shape;
  for (int64_t axis = 0; axis < value.rank(); ++axis) {
    if (axes.empty() ? value.shape[axis] != 1 : !is_listed[axis])
      shape.push_back(value.shape[axis]);
  }
  return shape;
}

Value transpose(const Value& value, const Shape& axes) {
  StridedCopy copy = must(transposition(value.shape, axes));
  if (!is_order_of(copy.source_axes, value.shape.size())) {
    refuse("{} is no order of {} axes", to_string(axes), value.rank());
  }
  if (value.is_empty()) return empty(value, copy.shape);
  Shape moved = copy.source_axes;
  std::erase_if(moved, [&](int64_t axis) { return value.shape[axis] == 1; });
  if (std::ranges::adjacent_find(moved, std::greater_equal<>()) == moved.end()) {
    return reshape(value, copy.shape);
  }
  return apply(std::move(copy), {value}, value);
}

Value swap_last_axes(const Value& value) {
  Shape axes(value.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[axis_in(value, -2)], axes.back());
  return transpose(value, axes);
}

Value take(const Value& value, const std::vector<Run>& runs) {
  Shape shape;
  for (const Run run : runs) shape.push_back(run.count);
  if (std::ranges::count(shape, 0) > 0) return empty(value, shape);
  StridedCopy copy = whole_copy(shape);
  bool is_whole = shape == value.shape;
  for (size_t axis = 0; axis < runs.size(); ++axis) {
    const int64_t step = runs[axis].count > 1 ? runs[axis].step : 1;
    copy.boxes[0].source_start[axis] = runs[axis].first;
    copy.boxes[0].source_step[axis] = step;
    is_whole = is_whole && runs[axis].first == 0 && step == 1;
  }
  return is_whole ? value : apply(std::move(copy), {value}, value);
}

Value take(const Value& value, int64_t axis, Run run) {
  std::vector<Run> runs = whole_runs(value);
  runs[axis_in(value, axis)] = run;
  return take(value, runs);
}

Value concatenate(const std::vector<Value>& values, int64_t axis) {
  std::vector<Value> parts;
  std::vector<Shape> shapes;
  for (const Value& value : values) {
    if (value.is_empty()) continue;
    parts.push_back(value);
    shapes.push_back(value.shape);
  }
  if (parts.size() == 1) return parts[0];
  if (parts.empty() && !values.empty()) {
    Shape shape = values[0].shape;
    for (size_t i = 1; i < values.size(); ++i)
      shape[axis_in(values[0], axis)] += values[i].size(axis);
    if (element_count(shape) != 0) refuse("its empty inputs cannot be joined along axis {}", axis);
    return empty(values[0], shape);
  }
  StridedCopy copy = must(concatenation(shapes, axis));
  return apply(std::move(copy), parts, parts[0]);
}

Value stack(std::vector<Value> values, int64_t axis) {
  for (Value& value : values) value = with_axis(value, axis);
  return concatenate(values, axis);
}

Value broadcast(const Value& value, const Shape& shape) {
  if (std::ranges::count(shape, 0) > 0) return empty(value, shape);
  must(check_shape(shape));
  if (must(broadcast_shape(value.shape, shape)) != shape) {
    refuse("shape {} does not broadcast to {}", to_string(value.shape), to_string(shape));
  }
  Shape from = value.shape;
  from.insert(from.begin(), shape.size() - from.size(), 1);
  const Value source = reshape(value, from);
  return from == shape ? source : apply(broadcasting(from, shape), {source}, value);
}

Value pad(const Value& value, const Shape& before, const Shape& after,
          const std::optional<Value>& fill) {
  const Value element = fill ? *fill : filled(value, {}, value.zero_point);
  if (!element.is_constant() || element.elements() != 1 || element.type != value.type) {
    refuse("it needs one constant {} to pad with", name_of(value.type));
  }
  uint64_t bits = 0;
  std::memcpy(&bits, element.data.data(), element.data.size());
  StridedCopy copy = padding(value.shape, before, after, bits);
  if (value.is_empty()) return broadcast(reshape(element, {}), copy.shape);
  return copy.shape == value.shape ? value : apply(std::move(copy), {value}, value);
}

Value extend(Value value, const Shape& before, const Shape& after, Edge edge) {
  for (int64_t axis = 0; axis < value.rank(); ++axis) {
    if (before[axis] == 0 && after[axis] == 0) continue;
    Shape shape = value.shape;
    const int64_t size = shape[axis];
    shape[axis] += before[axis] + after[axis];
    must(check_shape(value.shape));
    must(check_shape(shape));
    const auto margin = [&](int64_t first, int64_t count) {
      const auto source = [&](int64_t i) {
        return static_cast<double>(inside(first + i, size, edge));
      };
      return gather(value, constant(kind(DType::kInt32), {count}, source), axis);
    };
    value =
        concatenate({margin(-before[axis], before[axis]), value, margin(size, after[axis])}, axis);
  }
  return value;
}

Value tile(Value value, const Shape& counts) {
  for (int64_t axis = 0; axis < value.rank(); ++axis) {
    if (counts[axis] == 1) continue;
    Shape shape = value.shape;
    const int64_t outer = element_count(shape, 0, axis);
    const int64_t inner = element_count(shape, axis);
    value = broadcast(reshape(value, {outer, 1, inner}), {outer, counts[axis], inner});
    shape[axis] *= counts[axis];
    value = reshape(value, shape);
  }
  return value;
}

int64_t divided(int64_t size, int64_t block) {
  if (block < 1 || size % block != 0) refuse("{} does not divide into blocks of {}", size, block);
  return size / block;
}

Value gather(const Value& value, const Value& indices, int64_t axis, int64_t batch_axes) {
  axis = axis_in(value, axis);
  if (indices.assembler == nullptr && batch_axes == 0 && !value.is_empty()) {
    Shape shape = value.shape;
    shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
    if (indices.is_empty()) return empty(value, shape);
    const Shape list = integers_of(indices);
    for (const int64_t index : list) {
      if (index < 0 || index >= value.shape[axis]) {
        refuse("index {} is outside an axis of size {}", index, value.shape[axis]);
      }
    }
    if (const auto copy = gather_by_copy(value, list, axis)) return reshape(*copy, shape);
  }
  return apply(Gather{axis, batch_axes}, {value, indices}, value);
}

}  // namespace tegula::importing
