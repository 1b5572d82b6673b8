#pragma once

#include "graph/primitives.h"
#include "kernels/decoder.h"

// Facts about the kinds of primitives. No switch here has a default, so the compiler names each
// one that a new kind must be added to.
namespace tegula {

// A package may hold any number where a kind belongs.

constexpr bool exists(Rounding kind) {
  using enum Rounding;
  switch (kind) {
    case kTwice:
    case kOnce:
    case kFloat64:
    case kFloat32:
    case kFused:
      return true;
  }
  return false;
}

constexpr bool exists(Pool::Kind kind) {
  using enum Pool::Kind;
  switch (kind) {
    case kMax:
    case kAverage:
    case kAverageTiesUp:
      return true;
  }
  return false;
}

constexpr bool exists(Reduce::Kind kind) {
  using enum Reduce::Kind;
  switch (kind) {
    case kScaledSum:
    case kSum:
    case kMean:
    case kProduct:
    case kMax:
    case kMin:
      return true;
  }
  return false;
}

constexpr bool exists(Binary::Kind kind) {
  using enum Binary::Kind;
  switch (kind) {
    case kAdd:
    case kSubtract:
    case kMultiply:
    case kDivide:
    case kSquaredDifference:
    case kPrelu:
    case kMaximum:
    case kMinimum:
    case kFloorDivide:
    case kFloorModulo:
    case kPower:
    case kEqual:
    case kNotEqual:
    case kLess:
    case kLessEqual:
      return true;
  }
  return false;
}

constexpr bool exists(Convert::Kind kind) {
  using enum Convert::Kind;
  switch (kind) {
    case kQuantize:
    case kDequantize:
    case kCast:
    case kQuantizeToEven:
    case kSaturatingCast:
      return true;
  }
  return false;
}

constexpr bool exists(Unary::Kind kind) {
  using enum Unary::Kind;
  switch (kind) {
    case kIdentity:
    case kAbs:
    case kSign:
    case kFloor:
    case kCeil:
    case kRound:
    case kSqrt:
    case kRsqrt:
    case kExp:
    case kLog:
    case kSin:
    case kCos:
    case kTanh:
    case kLogistic:
    case kElu:
    case kGelu:
    case kGeluByTanh:
    case kHardSwish:
    case kSwish:
    case kErf:
    case kAtan:
    case kSignOrZero:
    case kRoundToFloat16:
    case kRoundToBfloat16:
      return true;
  }
  return false;
}

constexpr bool exists(Resize::Arithmetic kind) {
  using enum Resize::Arithmetic;
  switch (kind) {
    case kFloat:
    case kFloatUnsigned:
    case kFixed:
      return true;
  }
  return false;
}

constexpr bool exists(Float64::Kind kind) {
  using enum Float64::Kind;
  switch (kind) {
    case kWiden:
    case kNarrow:
    case kUnary:
    case kBinary:
      return true;
  }
  return false;
}

constexpr bool exists(Recode::Kind kind) {
  using enum Recode::Kind;
  switch (kind) {
    case kValue:
    case kBits:
    case kSmallUInt64:
      return true;
  }
  return false;
}

constexpr bool exists(Bitwise::Kind kind) {
  using enum Bitwise::Kind;
  switch (kind) {
    case kAnd:
    case kOr:
    case kXor:
    case kShiftLeft:
    case kShiftRight:
    case kShiftRightUnsigned:
      return true;
  }
  return false;
}

/// Kinds are numbered from 0 with no gaps.
template <typename Kind>
constexpr int count_of() {
  int count = 0;
  while (exists(static_cast<Kind>(count))) ++count;
  return count;
}

/// Whether a few float instructions give it, with no library function and no change of type.
constexpr bool is_basic_arithmetic(Binary::Kind kind) {
  using enum Binary::Kind;
  switch (kind) {
    case kAdd:
    case kSubtract:
    case kMultiply:
    case kDivide:
    case kSquaredDifference:
    case kPrelu:
    case kMaximum:
    case kMinimum:
      return true;
    case kFloorDivide:
    case kFloorModulo:
    case kPower:
    case kEqual:
    case kNotEqual:
    case kLess:
    case kLessEqual:
      return false;
  }
  return false;
}

/// The polynomial for a function, if there is one.
inline std::optional<kernels::Curve> curve_of(Unary::Kind kind) {
  using enum Unary::Kind;
  using kernels::Curve;
  for (const auto& [own, curve] : {std::pair{kExp, Curve::kExp},
                                   {kTanh, Curve::kTanh},
                                   {kLogistic, Curve::kLogistic},
                                   {kErf, Curve::kErf},
                                   {kSwish, Curve::kSwish},
                                   {kElu, Curve::kElu},
                                   {kLog, Curve::kLog},
                                   {kSin, Curve::kSin},
                                   {kCos, Curve::kCos},
                                   {kGelu, Curve::kGelu},
                                   {kGeluByTanh, Curve::kGeluByTanh}}) {
    if (kind == own) return curve;
  }
  return std::nullopt;
}

}  // namespace tegula
