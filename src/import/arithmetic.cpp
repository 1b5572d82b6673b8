#include "import/arithmetic.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/elements.h"
#include "graph/copies.h"
#include "graph/quantization.h"
#include "import/assembler.h"
#include "import/float64.h"
#include "import/movement.h"

namespace tegula::importing {

using enum DType;

Value binary(Binary::Kind kind, const Value& a, const Value& b, Clamp clamp) {
  const Binary op{.kind = kind, .clamp = clamp};
  const Value like = op.is_comparison() ? importing::kind(kBool) : a;

  return apply(op, {a, b}, like);
}

Value unary(Unary::Kind kind, const Value& value, Clamp clamp) {
  return apply(Unary{kind, clamp}, {value}, value);
}

Value clamp(const Value& value, Clamp range) {
  if (range.low == -INFINITY && range.high == INFINITY) return value;
  if (value.is_float()) return unary(Unary::Kind::kIdentity, value, range);
  return binary(Binary::Kind::kAdd, value, number(value, 0), range);
}

Value magnitude(const Value& value) {
  if (value.is_float()) return unary(Unary::Kind::kAbs, value);
  return value.type == kUInt8 ? value
                              : binary(Binary::Kind::kMaximum, value, value * number(value, -1));
}

Value select(const Value& condition, const Value& if_true, const Value& if_false) {
  const Shape shape =
      must(broadcast_shape(condition.shape, must(broadcast_shape(if_true.shape, if_false.shape))));
  return apply(Select{},
               {broadcast(condition, shape), broadcast(if_true, shape), broadcast(if_false, shape)},
               if_true);
}

Value cast(const Value& value, const Value& like) {
  if (value.is_empty()) return empty(like, value.shape);
  if (value.is_float64) return from_float64(value, like);
  if (like.is_float64) return to_float64(value);
  if (value.type == like.type && value.is_unsigned == like.is_unsigned) {
    return apply(Reshape{value.shape}, {value}, like);
  }
  if (size_of(value.type) == 1 && value.assembler != nullptr) {
    return look_up(value, cast(all_values(value), like));
  }
  const Value target = like.is_unsigned ? kind(kUInt8, like.scale, like.zero_point + 128) : like;
  const Value result = apply(Convert{}, {to_unsigned(value)}, target);
  return like.is_unsigned ? to_signed(result) : result;
}

Value saturating_cast(const Value& value, const Value& like) {
  if (value.is_empty() || like.is_float() || like.type == kBool || like.type == kInt64)
    return cast(value, like);
  if (value.type == kFloat32) return apply(Convert{Convert::Kind::kSaturatingCast}, {value}, like);
  const Value wide = cast(value, kind(kInt64));
  const IntegerRange limits = range_of(like.type);
  return cast(
      binary(Binary::Kind::kMinimum, binary(Binary::Kind::kMaximum, wide, number(wide, limits.low)),
             number(wide, limits.high)),
      like);
}

Shape sorted_axes(const Value& value, Shape axes) {
  if (value.shape.empty()) return {};
  for (int64_t& axis : axes) axis = axis_in(value, axis);
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

Value reduce(Reduce::Kind kind, const Value& value, const Shape& axes) {
  return apply(Reduce{.axes = sorted_axes(value, axes), .kind = kind}, {value}, value);
}

Value standardize(const Value& value, const Shape& axes, float epsilon) {
  const Value centred = value - reduce(Reduce::Kind::kMean, value, axes);
  const Value variance = reduce(Reduce::Kind::kMean, centred * centred, axes);
  return centred * unary(Unary::Kind::kRsqrt, variance + number(value, epsilon));
}

Value accumulate(Binary::Kind kind, const Value& value, int64_t axis, bool is_exclusive,
                 bool is_reversed) {
  const Value neutral = number(value, kind == Binary::Kind::kMultiply ? 1 : 0);
  const auto join = [=](const Value& a, const Value& b) { return binary(kind, a, b); };
  Value result = accumulate(join, neutral, value, axis, is_exclusive, is_reversed);
  if (kind != Binary::Kind::kAdd || value.type != DType::kFloat32 || is_exclusive || is_reversed ||
      value.is_empty() || value.shape[axis_in(value, axis)] == 1)
    return result;
  return as_composite(RunningSum{static_cast<int32_t>(axis_in(value, axis))}, {value}, result);
}

// Each round doubles the number of neighbours in every result.
Value accumulate(const std::function<Value(const Value&, const Value&)>& join, const Value& neutral,
                 Value value, int64_t axis, bool is_exclusive, bool is_reversed) {
  axis = axis_in(value, axis);
  if (value.is_empty()) return value;
  const int64_t size = value.shape[axis];

  const auto shifted = [&](int64_t by) {
    if (by >= size) return broadcast(neutral, value.shape);
    const Shape none(value.rank(), 0);
    uint64_t bits = 0;
    std::memcpy(&bits, neutral.data.data(), neutral.data.size());
    StridedCopy copy = padding(value.shape, none, none, bits);
    StridedCopy::Box& box = copy.boxes[0];
    box.size[axis] -= by;
    (is_reversed ? box.source_start : box.target_start)[axis] = by;
    return apply(std::move(copy), {value}, value);
  };
  for (int64_t by = 1; by < size; by *= 2) value = join(value, shifted(by));
  return is_exclusive ? shifted(1) : value;
}

Value log_softmax(const Value& value) {
  const Value below = value - reduce(Reduce::Kind::kMax, value, {-1});
  return below - unary(Unary::Kind::kLog,
                       reduce(Reduce::Kind::kSum, unary(Unary::Kind::kExp, below), {-1}));
}

// The sums over neighbouring channels are a convolution along them.
Value normalize_response(const Value& x, WindowAxis window, float alpha, float bias, float beta) {
  const Value sums = apply(Convolution{.window = {.x = window}},
                           {reshape(x * x, {1, -1, x.channels(), 1}),
                            filled(x, {1, 1, window.size, 1}, alpha), filled(x, {1}, bias)},
                           x);
  return x * binary(Binary::Kind::kPower, reshape(sums, x.shape), number(x, -beta));
}

Value all_values(const Value& like) {
  if (size_of(like.type) > 2) refuse("it cannot compute in {}", name_of(like.type));
  if (size_of(like.type) == 1) {
    return constant(like, {256}, [](int64_t bits) { return static_cast<double>(bits); });
  }
  static const Bytes words = [] {
    std::vector<uint16_t> all(1 << 16);
    std::iota(all.begin(), all.end(), 0);
    return Bytes(std::move(all));
  }();
  Value values = empty(like, {1 << 16});
  values.data = words;
  return values;
}

Value look_up(const Value& value, const Value& table) {
  if (value.is_empty()) return empty(table, value.shape);
  if (value.assembler != nullptr) {
    if (const auto before = value.assembler->lookup_behind(value)) {
      return look_up(before->first, apply(Lookup{}, {before->second, table}, table));
    }
  }
  if (table.type == value.type &&
      std::ranges::equal(table.data.span(), all_values(value).data.span())) {
    return apply(Reshape{value.shape}, {value}, table);
  }
  return apply(Lookup{}, {value, table}, table);
}

Value tabulate(const Value& from, const Value& like, const std::function<int64_t(int32_t)>& entry) {
  const Value inputs = all_values(from);
  const IntegerRange range = range_of(like.type);
  return constant(like, inputs.shape, [&](int64_t i) {
    const int64_t result = entry(load_element<int32_t>(inputs.data.data(), inputs.type, i));
    return static_cast<double>(std::clamp<int64_t>(result, range.low, range.high));
  });
}

Value to_signed(const Value& value) {
  if (value.type != kUInt8) return value;
  Value like = kind(kInt8, value.scale, value.zero_point - 128);
  like.is_unsigned = true;
  return look_up(value, tabulate(value, like, [](int32_t stored) { return stored - 128; }));
}

Value to_unsigned(const Value& value) {
  if (!value.is_unsigned) return value;
  const Value like = kind(kUInt8, value.scale, value.zero_point + 128);
  return look_up(value, tabulate(value, like, [](int32_t stored) { return stored + 128; }));
}

// Only sums of products are rescaled, so each sum is rebuilt as one from int16 digits.
Value requantize_sums(const Value& sums, Multiplier multiplier, const Value& like, Clamp range) {
  using enum Binary::Kind;
  const Value column = reshape(sums, {1, -1, 1});
  const Value high = binary(kFloorDivide, column, number(sums, 1 << 16));
  const Value rest = binary(kFloorModulo, column, number(sums, 1 << 16));
  const Value digits =
      concatenate({high, high, high, high, binary(kFloorDivide, rest, number(sums, 256)),
                   binary(kFloorModulo, rest, number(sums, 256))},
                  2);
  const Value places =
      reshape(integer_list({1 << 14, 1 << 14, 1 << 14, 1 << 14, 256, 1}, kInt16), {1, 1, -1});
  const Value scaled = apply(MatMul{multiplier}, {cast(digits, kind(kInt16)), places},
                             kind(kInt32, 0, like.zero_point));
  const IntegerRange limits = range_of(like.type, range);
  const Value clamped =
      clamp(scaled, {static_cast<float>(limits.low), static_cast<float>(limits.high)});
  return reshape(apply(Convert{}, {clamped}, like), sums.shape);
}

}  // namespace tegula::importing
