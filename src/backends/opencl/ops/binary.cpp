#include "backends/kernel_constants.h"
#include "backends/opencl/ops/ops.h"
#include "graph/kinds.h"

namespace tegula::opencl {
namespace {

constexpr const char* kOnVectors = R"(
  const float$N value = $VALUE;
  result = BETWEEN(float$N, value, low, high);)";

constexpr const char* kOnLanes = R"(
  $CHECK
  $OPERAND value = $VALUE;
  result = BETWEEN($OPERAND, value, low, high);)";

constexpr const char* kScaledOnLanes = R"(
  const tg_binary rule = {$KIND, headroom, $ROUNDING, {zero0, zero1, zero2},
                          {fraction0, fraction1, fraction2}, {exponent0, exponent1, exponent2}, low, high};
  result = tg_binary_apply(&rule, rule.kind, a, b);)";

// `tg_binary_apply` on vectors, for sums, differences and products.
constexpr const char* kScaledOnVectors = R"(
  const int$N x = convert_int$N(a) - zero0, y = convert_int$N(b) - zero1;
#if $IS_IN_FLOAT
  const float$N real = (as_float(fraction0) * convert_float$N(x)) $SIGN (as_float(fraction1) * convert_float$N(y));
  const int$N steps = round_to_even$LANES(real / as_float(fraction2)) + zero2;
#elif $IS_FUSED && $IS_PRODUCT
  const int$N steps = round_to_even$LANES(convert_float$N(x * y) * as_float(fraction0) + as_float(fraction2)) - exponent2;
#elif $IS_FUSED
  const float$N rest = fma(convert_float$N(convert_int$N(b) + exponent1), (float$N)as_float(fraction1), (float$N)as_float(fraction2));
  const int$N steps = round_to_even$LANES(fma(convert_float$N(convert_int$N(a) + exponent0), (float$N)as_float(fraction0), rest)) - exponent2;
#else
  const int$N first = $IS_PRODUCT ? x : rescale$LANES(x << headroom, fraction0, exponent0);
  const int$N second = $IS_PRODUCT ? y : rescale$LANES(y << headroom, fraction1, exponent1);
  const int$N raw = as_int$N(as_uint$N(first) $SIGN as_uint$N(second));
  const int$N steps = as_int$N(as_uint$N(rescale$LANES(raw, fraction2, exponent2)) + (uint)zero2);
#endif
  result = convert_$RESULT$N(clamp(steps, (int$N)low, (int$N)high));)";

constexpr const char* kIntegerPower = R"(b < 0 && a != 1 && a != -1 ? 0 : 1;
  for (ulong rest = (long)b, x = (long)a; rest != 0; rest >>= 1, x *= x) value *= rest & 1 ? x : 1)";

const char* float_result(Binary::Kind kind) {
  using enum Binary::Kind;
  switch (kind) {
    case kAdd:
      return "a + b";
    case kSubtract:
      return "a - b";
    case kMultiply:
      return "a * b";
    case kDivide:
      return "TG_DIVIDE(a, b)";
    case kSquaredDifference:
      return "(a - b) * (a - b)";
    case kPrelu:
      return "(a < 0.0f ? a * b : a)";
    case kMaximum:
      return "(a > b || $KEEPS_NAN ? a : b)";
    case kMinimum:
      return "(a < b || $KEEPS_NAN ? a : b)";
    case kFloorDivide:
      return "tg_floor_quotient(a, b)";
    case kFloorModulo:
      return "fmod(a, b); if (value != 0 && (value < 0) != (b < 0)) value += b";
    case kPower:
      return "pow(a, b)";
    case kEqual:
      return "a == b";
    case kNotEqual:
      return "a != b";
    case kLess:
      return "a < b";
    case kLessEqual:
      return "a <= b";
  }
  return "";
}

// Integers wrap.
const char* integer_result(Binary::Kind kind) {
  using enum Binary::Kind;
  switch (kind) {
    case kAdd:
      return "(ulong)a + b";
    case kSubtract:
      return "(ulong)a - b";
    case kMultiply:
      return "(ulong)a * b";
    case kDivide:
      return "b == 0 ? 0 : b == -1 ? -(ulong)a : (long)a / b";
    case kSquaredDifference:
      return "((ulong)a - b) * ((ulong)a - b)";
    case kPrelu:
      return "a >= 0 ? a : (ulong)a * b";
    case kMaximum:
      return "max(a, b)";
    case kMinimum:
      return "min(a, b)";
    case kFloorDivide:
      return "b == 0 ? 0 : b == -1 ? -(ulong)a : (long)a / b - ((long)a % b != 0 && (a < 0) != (b "
             "< 0))";
    case kFloorModulo:
      return "b == 0 || b == -1 ? 0 : (long)a % b + ((long)a % b != 0 && (a < 0) != (b < 0) ? b : "
             "0)";
    case kPower:
      return kIntegerPower;
    case kEqual:
      return "a == b";
    case kNotEqual:
      return "a != b";
    case kLess:
      return "a < b";
    case kLessEqual:
      return "a <= b";
  }
  return "";
}

Result<Step> scaled_step(const Binary& op, const Binary::Scaling& scaling, const Site& site) {
  using enum Binary::Kind;
  const bool is_in_float = scaling.rounding == Rounding::kFloat32;
  const bool is_fused = scaling.rounding == Rounding::kFused;
  if (is_in_float) {
    for (const Multiplier scale : scaling.multipliers)
      TG_TRY(site.needs_scale(std::bit_cast<float>(scale.fraction)));
  }
  if (is_fused) TG_TRY(site.needs_rounding());
  const bool has_vectors = is_one_of(op.kind, {kAdd, kSubtract, kMultiply}) &&
                           size_of(site.output().type) <= 2 &&
                           (!is_in_float || site.limits.divides_exactly);
  const tg_binary rule = scaled_binary(site.graph, site.node);
  Step step(has_vectors ? kScaledOnVectors : kScaledOnLanes, has_vectors);
  step.with({{"KIND", rule.kind},
             {"ROUNDING", rule.rounding},
             {"IS_IN_FLOAT", is_in_float},
             {"IS_FUSED", is_fused},
             {"IS_PRODUCT", op.kind == kMultiply},
             {"SIGN", op.kind == kAdd        ? "+"
                      : op.kind == kSubtract ? "-"
                                             : "*"}})
      .ints({{"headroom", rule.headroom_bits},
             {"low", rule.low},
             {"high", rule.high},
             {"zero0", rule.zero_points[0]},
             {"zero1", rule.zero_points[1]},
             {"zero2", rule.zero_points[2]},
             {"fraction0", rule.fractions[0]},
             {"fraction1", rule.fractions[1]},
             {"fraction2", rule.fractions[2]},
             {"exponent0", rule.exponents[0]},
             {"exponent1", rule.exponents[1]},
             {"exponent2", rule.exponents[2]}});
  return step;
}

}  // namespace

Result<Step> step_for(const Binary& op, const Site& site) {
  if (op.scaling) return scaled_step(op, *op.scaling, site);
  const DType type = site.input().type;
  const bool is_float = type == DType::kFloat32;
  const bool has_vectors =
      is_float && is_basic_arithmetic(op.kind) && (!op.divides() || site.limits.divides_exactly);
  const bool checks = may_divide_by_zero(site.graph, site.node);
  Step step(has_vectors ? kOnVectors : kOnLanes, has_vectors);
  step.with({{"VALUE", is_float ? float_result(op.kind) : integer_result(op.kind)},
             {"KEEPS_NAN", op.only_compares ? "(int$N)0" : "isnan(a)"},
             {"CHECK", checks ? "if (b == 0) atomic_max(fault, node + 1);" : ""}});
  if (checks) site.add_fault(step);
  add_clamp(step, op.clamp, type);
  return step;
}

Result<Step> step_for(const Select& /*op*/, const Site& /*site*/) {
  return Step("result = a != 0 ? b : c;");
}

}  // namespace tegula::opencl
