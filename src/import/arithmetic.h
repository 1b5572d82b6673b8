#pragma once

#include "import/value.h"

// Arithmetic on stored values, with no regard to scales.
namespace tegula::importing {

Value binary(Binary::Kind kind, const Value& a, const Value& b, Clamp clamp = {});
Value unary(Unary::Kind kind, const Value& value, Clamp clamp = {});
Value clamp(const Value& value, Clamp range);
Value magnitude(const Value& value);
Value select(const Value& condition, const Value& if_true, const Value& if_false);

/// To the type and quantization of `like`. It minds which of the two stand for uint8.
Value cast(const Value& value, const Value& like);

/// The same, but what is past the limits of an integer type stops at them.
Value saturating_cast(const Value& value, const Value& like);

/// Reduced axes stay. They may come in any order, and count from the end.
Value reduce(Reduce::Kind kind, const Value& value, const Shape& axes);
Shape sorted_axes(const Value& value, Shape axes);

inline Value number(const Value& like, double stored) { return filled(like, {}, stored); }

inline Value operator+(const Value& a, const Value& b) { return binary(Binary::Kind::kAdd, a, b); }
inline Value operator-(const Value& a, const Value& b) {
  return binary(Binary::Kind::kSubtract, a, b);
}
inline Value operator*(const Value& a, const Value& b) {
  return binary(Binary::Kind::kMultiply, a, b);
}
inline Value operator/(const Value& a, const Value& b) {
  return binary(Binary::Kind::kDivide, a, b);
}

/// (x - mean) / sqrt(variance + epsilon), over those axes.
Value standardize(const Value& value, const Shape& axes, float epsilon);

/// Running sums or products along an axis.
Value accumulate(Binary::Kind kind, const Value& value, int64_t axis, bool is_exclusive,
                 bool is_reversed);
/// The same for any associative function, which leaves a value as it is when joined with `neutral`.
Value accumulate(const std::function<Value(const Value&, const Value&)>& join, const Value& neutral,
                 Value value, int64_t axis, bool is_exclusive = false, bool is_reversed = false);

/// Along the last axis.
Value log_softmax(const Value& value);

/// x / (bias + alpha * the sum of squares in a window of channels) ^ beta.
Value normalize_response(const Value& x, WindowAxis window, float alpha, float bias, float beta);

/// Every stored value of the type of `like`, in the order of their bit patterns.
Value all_values(const Value& like);

/// `table` has an entry for each of `all_values(value)`. Lookups that follow each other in a layer
/// become one.
Value look_up(const Value& value, const Value& table);

/// The table of `entry(stored value)`, saturated to the type of `like`.
Value tabulate(const Value& from, const Value& like, const std::function<int64_t(int32_t)>& entry);

/// Between uint8 and the int8 that stands for it. Any other value is returned as it is.
Value to_signed(const Value& value);
Value to_unsigned(const Value& value);

/// An int32 times the multiplier, rounded twice, plus the zero point of `like`, in its type.
Value requantize_sums(const Value& sums, Multiplier multiplier, const Value& like,
                      Clamp range = {});

/// With `Rounding::kOnce`, it leaves a sum of products as it is.
inline constexpr Multiplier kRawSum{1 << 30, 1};

}  // namespace tegula::importing
