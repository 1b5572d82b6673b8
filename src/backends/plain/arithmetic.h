#pragma once

#include <algorithm>
#include <cmath>

#include "base/elements.h"
#include "embedded/float_rules.h"
#include "graph/kinds.h"
#include "graph/primitives.h"

// The definitions of the operations on values that are not quantized. Integers wrap. Backends check
// their divisors beforehand, since a 0 fails the run.
namespace tegula::plain {

/// A clamp's limit as the nearest value of an integer type.
template <typename T>
T limit_in(float limit) {
  using Limits = std::numeric_limits<T>;
  return static_cast<T>(tg_cast_float(limit, {Limits::min(), Limits::max(), 0}));
}

template <typename T>
T clamped(T value, Clamp clamp) {
  if constexpr (std::is_integral_v<T>) {
    if (std::isfinite(clamp.low)) value = std::max(value, limit_in<T>(clamp.low));
    return std::isfinite(clamp.high) ? std::min(value, limit_in<T>(clamp.high)) : value;
  } else {
    const T raised = value < clamp.low ? clamp.low : value;
    return raised > clamp.high ? clamp.high : raised;
  }
}

inline int64_t integer_result(Binary::Kind kind, int64_t a, int64_t b) {
  using enum Binary::Kind;
  auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  if (kind == kAdd) return static_cast<int64_t>(x + y);
  if (kind == kSubtract) return static_cast<int64_t>(x - y);
  if (kind == kSquaredDifference) return static_cast<int64_t>((x - y) * (x - y));
  if (kind == kMultiply || kind == kPrelu) {
    return kind == kPrelu && a >= 0 ? a : static_cast<int64_t>(x * y);
  }
  if (kind == kPower) {
    uint64_t power = b < 0 && a != 1 && a != -1 ? 0 : 1;
    for (uint64_t rest = y; rest != 0; rest >>= 1, x *= x) power *= (rest & 1) != 0 ? x : 1;
    return static_cast<int64_t>(power);
  }
  if (b == 0 || b == -1) return b == 0 || kind == kFloorModulo ? 0 : static_cast<int64_t>(-x);
  // 1 if the quotient is inexact and below zero. A branch on it would be mispredicted.
  const auto borrow =
      static_cast<int64_t>(static_cast<uint64_t>(a ^ b) >> 63) & static_cast<int64_t>(a % b != 0);
  if (kind == kFloorModulo) return a % b + borrow * b;
  return a / b - (kind == kFloorDivide ? borrow : 0);
}

/// `condition ? a : b` with no branch, so that a loop of them is vectorised.
inline float chosen(bool condition, float a, float b) {
  const int32_t mask = -static_cast<int32_t>(condition);
  return tg_float_of((tg_bits_of(a) & mask) | (tg_bits_of(b) & ~mask));
}

inline float float_result(Binary::Kind kind, float a, float b) {
  using enum Binary::Kind;
  if (kind == kAdd) return a + b;
  if (kind == kSubtract) return a - b;
  if (kind == kMultiply) return a * b;
  if (kind == kDivide) return a / b;
  if (kind == kSquaredDifference) return (a - b) * (a - b);
  if (kind == kPrelu) return chosen(a < 0, a * b, a);
  if (kind == kPower) return std::pow(a, b);
  if (kind == kFloorDivide) return static_cast<float>(std::floor(static_cast<double>(a) / b));
  const float rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/// A comparison gives 0 or 1. `only_compares` is that of `Binary`.
template <typename T>
[[gnu::always_inline]] inline T binary_result(Binary::Kind kind, T a, T b,
                                              bool only_compares = false) {
  using enum Binary::Kind;
  if (kind == kMaximum || kind == kMinimum) {
    const T compared = (kind == kMaximum ? a > b : a < b) ? a : b;
    if constexpr (std::is_floating_point_v<T>) {
      if (!only_compares) return chosen(std::isnan(a), a, compared);
    }
    return compared;
  }
  if (kind == kEqual) return a == b;
  if (kind == kNotEqual) return a != b;
  if (kind == kLess) return a < b;
  if (kind == kLessEqual) return a <= b;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(integer_result(kind, a, b));
  } else {
    return float_result(kind, a, b);
  }
}

/// Importers fill the tables of quantized operators with this too, so each formula is TFLite's to
/// the last bit.
inline float unary_result(Unary::Kind kind, float x) {
  using enum Unary::Kind;
  switch (kind) {
    case kIdentity:
      break;
    case kAbs:
      return std::abs(x);
    case kSign:
    case kSignOrZero:
      if (kind == kSign && std::isnan(x)) return x;
      return static_cast<float>(static_cast<int>(x > 0) - static_cast<int>(x < 0));
    case kFloor:
      return std::floor(x);
    case kCeil:
      return std::ceil(x);
    case kRound:
      return std::nearbyint(x);
    case kSqrt:
      return std::sqrt(x);
    case kRsqrt:
      return 1 / std::sqrt(x);
    case kExp:
      return std::exp(x);
    case kLog:
      return std::log(x);
    case kSin:
      return std::sin(x);
    case kCos:
      return std::cos(x);
    case kTanh:
      return std::tanh(x);
    case kLogistic:
      return 1 / (1 + std::exp(-x));
    case kElu:
      return x < 0 ? std::expm1(x) : x;
    case kGelu:
      return 0.5F * x * std::erfc(x * static_cast<float>(-M_SQRT1_2));
    case kGeluByTanh:
      return 0.5F * x *
             (1 +
              std::tanh(static_cast<float>(M_2_SQRTPI * M_SQRT1_2) * (x + 0.044715F * x * x * x)));
    case kSwish:
      return x * (1 / (1 + std::exp(-x)));
    case kHardSwish:
      // Six times a huge value would overflow.
      return chosen(x > 1e30F, x, x * std::min(6.0F, std::max(0.0F, x + 3)) / 6);
    case kErf:
      return std::erf(x);
    case kAtan:
      return std::atan(x);
    case kRoundToFloat16:
      return tg_round_to_float16(x);
    case kRoundToBfloat16:
      return tg_round_to_bfloat16(x);
  }
  return x;
}

/// The operation that takes in one more value of a reduction.
inline Binary::Kind step_of(Reduce::Kind kind) {
  if (kind == Reduce::Kind::kProduct) return Binary::Kind::kMultiply;
  if (kind == Reduce::Kind::kMax) return Binary::Kind::kMaximum;
  return kind == Reduce::Kind::kMin ? Binary::Kind::kMinimum : Binary::Kind::kAdd;
}

inline bool adds_floats(const Reduce& op, DType type) {
  return type == DType::kFloat32 && step_of(op.kind) == Binary::Kind::kAdd;
}

/// Where a reduction starts.
template <typename T>
T identity_of(Reduce::Kind kind) {
  using Limits = std::numeric_limits<T>;
  if (kind == Reduce::Kind::kMax) return Limits::has_infinity ? -Limits::infinity() : Limits::min();
  if (kind == Reduce::Kind::kMin) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return kind == Reduce::Kind::kProduct ? 1 : 0;
}

/// Calls `visit` with `kind` as a constant, so that each loop is compiled for one kind.
template <typename Kind, int kNumber = count_of<Kind>() - 1, typename Visit>
auto with_constant(Kind kind, const Visit& visit) {
  constexpr auto kCandidate = static_cast<Kind>(kNumber);
  if constexpr (kNumber > 0) {
    if (kind != kCandidate) return with_constant<Kind, kNumber - 1>(kind, visit);
  }
  return visit(std::integral_constant<Kind, kCandidate>());
}

}  // namespace tegula::plain
