#include "import/indexing.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "import/arithmetic.h"

namespace tegula::importing {
namespace {

// The distance may pass int64.
int64_t whole_steps(int64_t from, int64_t to, int64_t by) {
  if (by != 0 && (by > 0 ? to <= from : to >= from)) return 0;
  const auto apart = [](int64_t a, int64_t b) {
    return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
  };
  if (by == 0 || (apart(from, to) - 1) / apart(by, 0) >= kMaxElements)
    refuse("it cannot go from {} to {} by {}", from, to, by);
  return static_cast<int64_t>((apart(from, to) - 1) / apart(by, 0)) + 1;
}

Shape indexed_axes(const Value& data, const Value& points, int64_t first) {
  const int64_t depth = points.size(-1);
  if (first < 0 || first + depth > data.rank())
    refuse("its indices have {} parts, and its data {} axes", depth, data.rank());
  return {data.shape.begin() + first, data.shape.begin() + first + depth};
}

}  // namespace

Value counting(DType type, const Shape& shape) {
  return constant(kind(type), shape, [](int64_t i) { return static_cast<double>(i); });
}

Value range(const Value& first, const Value& end, const Value& step, const Value& like) {
  if (!like.is_float() && !first.is_float() && !end.is_float() && !step.is_float()) {
    const auto only = [](const Value& x) { return exact_integers_of(reshape(x, {}))[0]; };
    const int64_t count = whole_steps(only(first), only(end), only(step));
    const auto wide = [](const Value& x) { return cast(reshape(x, {}), kind(DType::kInt64)); };
    return cast(counting(DType::kInt64, {count}) * wide(step) + wide(first), like);
  }
  const double from = number_of(first);
  const double by = number_of(step);
  const double distance = number_of(end) - from;
  // A quotient in float32 is what decides whether a last float is included.
  const double steps = like.type == DType::kFloat32
                           ? static_cast<float>(distance) / static_cast<float>(by)
                           : distance / by;
  if (by == 0 || !(steps <= kMaxElements))
    refuse("it cannot go from {} to {} by {}", from, from + distance, by);
  return constant(like, {static_cast<int64_t>(std::ceil(std::max(steps, 0.0)))},
                  [&](int64_t i) { return from + static_cast<double>(i) * by; });
}

Value one_hot(const Value& indices, int64_t depth, int64_t axis, const Value& on,
              const Value& off) {
  const Value spread = with_axis(indices, axis);
  Shape shape(spread.rank(), 1);
  shape[axis_in(spread, axis)] = depth;
  return select(binary(Binary::Kind::kEqual, spread, counting(spread.type, shape)), reshape(on, {}),
                reshape(off, {}));
}

Value offsets_of_points(const Shape& indexed, const Value& points) {
  const Value strides = integer_list(strides_of(indexed), DType::kInt64);
  const Value parts = cast(points, strides);
  // A part outside its own axis must not reach another row. It makes the offset negative, which
  // fails the run.
  const Value is_inside =
      binary(Binary::Kind::kMinimum, binary(Binary::Kind::kLessEqual, number(parts, 0), parts),
             binary(Binary::Kind::kLess, parts, integer_list(indexed, parts.type)));
  const Value outside = number(parts, -static_cast<double>(element_count(indexed)));
  const Value offsets =
      indexed.size() == 1
          ? parts
          : reduce(Reduce::Kind::kSum, select(is_inside, parts * strides, outside), {-1});
  return without_axis(offsets, -1);
}

Value gather_points(const Value& data, const Value& points, int64_t batch_axes) {
  const Shape indexed = indexed_axes(data, points, batch_axes);
  Shape flat(data.shape.begin(), data.shape.begin() + batch_axes);
  flat.push_back(element_count(indexed));
  flat.insert(flat.end(), data.shape.begin() + batch_axes + std::ssize(indexed), data.shape.end());
  return gather(reshape(data, flat), offsets_of_points(indexed, points), batch_axes, batch_axes);
}

Value scatter_rows(const Value& data, int64_t rows, const Value& indices, const Value& updates,
                   std::optional<Binary::Kind> join) {
  if (updates.is_empty()) return data;
  if (data.is_empty()) refuse("it writes to a tensor of shape {}", to_string(data.shape));
  const int64_t count = indices.elements();
  const Value all =
      apply(Scatter{join},
            {reshape(data, {rows, -1}), reshape(cast(indices, kind(DType::kInt64)), {count}),
             reshape(updates, {count, -1})},
            data);
  return reshape(all, data.shape);
}

Value scatter_points(const Value& data, const Value& points, const Value& updates,
                     std::optional<Binary::Kind> join) {
  const Shape indexed = indexed_axes(data, points, 0);
  return scatter_rows(data, element_count(indexed), offsets_of_points(indexed, points), updates,
                      join);
}

Shape places_of_non_zeros(const Value& x) {
  const Value flags = cast(x, kind(DType::kBool));
  Budget::spend(flags.elements(), sizeof(int64_t));
  const Bytes bytes = flags.data.decoded();
  Shape places;
  for (int64_t i = 0; i < std::ssize(bytes); ++i) {
    if (bytes.data()[i] != 0) places.push_back(i);
  }
  return places;
}

Value non_zero_points(const Value& x) {
  const Shape places = places_of_non_zeros(x);
  const Shape strides = strides_of(x.shape);
  Budget::spend(std::ssize(places) * x.rank(), sizeof(int64_t));
  Shape indices;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    for (const int64_t place : places) indices.push_back(place / strides[axis] % x.shape[axis]);
  }
  return reshape(integer_list(indices, DType::kInt64), {x.rank(), std::ssize(places)});
}

Run Subscript::along(int64_t size) const {
  if (step == 0) refuse("it has a stride of 0");
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = low + size;
  const auto place = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, low, high);
  };
  const int64_t first = begin ? place(*begin) : step > 0 ? low : high;
  const int64_t last = end ? place(*end + (end_is_offset ? first : 0)) : step > 0 ? high : low;
  const int64_t distance = std::max<int64_t>(step > 0 ? last - first : first - last, 0);
  return {first, divide_up(distance, std::abs(step)), step};
}

Value subscripted(const Value& value, std::span<const Subscript> subscripts) {
  using enum Subscript::Kind;
  if (subscripts.size() > kMostSubscripts) {
    refuse("it has {} indices, past the limit of {}", subscripts.size(), kMostSubscripts);
  }
  std::vector<Run> runs;
  Shape shape;
  const auto keep_axes_until = [&](int64_t end) {
    while (std::ssize(runs) < end) {
      shape.push_back(value.shape[runs.size()]);
      runs.push_back({0, shape.back()});
    }
  };
  for (size_t i = 0; i < subscripts.size(); ++i) {
    const Subscript& subscript = subscripts[i];
    if (subscript.kind == kEllipsis) {
      const std::span later = subscripts.subspan(i + 1);
      keep_axes_until(value.rank() - std::ssize(later) +
                      std::ranges::count(later, kNewAxis, &Subscript::kind));
    } else if (subscript.kind == kNewAxis) {
      shape.push_back(1);
    } else {
      Run& run = runs.emplace_back(subscript.along(value.size(std::ssize(runs))));
      if (subscript.kind == kIndex) run.count = 1;
      if (subscript.kind == kSlice) shape.push_back(run.count);
    }
  }
  keep_axes_until(value.rank());
  return reshape(take(value, runs), shape);
}

}  // namespace tegula::importing
