#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

const char* function_of(Unary::Kind kind) {
  using enum Unary::Kind;
  switch (kind) {
    case kIdentity:
      return "x";
    case kAbs:
      return "fabs(x)";
    case kSign:
      return "isnan(x) ? x : sign(x) + 0.0f";
    case kFloor:
      return "floor(x)";
    case kCeil:
      return "ceil(x)";
    case kRound:
      return "rint(x)";
    case kSqrt:
      return "TG_ROOT(x)";
    case kRsqrt:
      return "TG_DIVIDE(1.0f, TG_ROOT(x))";
    case kExp:
      return "exp(x)";
    case kLog:
      return "log(x)";
    case kSin:
      return "sin(x)";
    case kCos:
      return "cos(x)";
    case kTanh:
      return "tanh(x)";
    case kLogistic:
      return "1.0f / (1.0f + exp(-x))";
    case kElu:
      return "x < 0.0f ? expm1(x) : x";
    case kGelu:
      return "0.5f * x * erfc(x * -M_SQRT1_2_F)";
    case kGeluByTanh:
      return "0.5f * x * (1.0f + tanh(M_2_SQRTPI_F * M_SQRT1_2_F * (x + 0.044715f * x * x * x)))";
    case kSwish:
      return "x * (1.0f / (1.0f + exp(-x)))";
    case kHardSwish:
      return "x > 1e30f ? x : TG_DIVIDE(x * clamp(x + 3.0f, ($FLOATS)0, ($FLOATS)6), 6.0f)";
    case kErf:
      return "erf(x)";
    case kAtan:
      return "atan(x)";
    case kSignOrZero:
      return "sign(x) + 0.0f";
    case kRoundToFloat16:
      return "tg_round_to_float16(x)";
    case kRoundToBfloat16:
      return "tg_round_to_bfloat16(x)";
  }
  return "";
}

bool has_vector_form(Unary::Kind kind, const Limits& limits) {
  using enum Unary::Kind;
  // With PoCL, one huge angle in a vector spoils the results of the other lanes.
  if (is_one_of(kind, {kRoundToFloat16, kRoundToBfloat16, kSin, kCos})) return false;
  return limits.divides_exactly || !is_one_of(kind, {kSqrt, kRsqrt, kHardSwish});
}

}  // namespace

Result<Step> step_for(const Unary& op, const Site& site) {
  const bool has_vectors = has_vector_form(op.kind, site.limits);
  Step step("const $FLOATS x = a, value = $FUNCTION;\nresult = BETWEEN($FLOATS, value, low, high);",
            has_vectors);
  step.with({{"FLOATS", has_vectors ? "float$N" : "float"}, {"FUNCTION", function_of(op.kind)}});
  add_clamp(step, op.clamp, DType::kFloat32);
  return step;
}

Result<Step> step_for(const Lookup& /*op*/, const Site& site) {
  Step step(site.input().type == DType::kInt16 ? "result = table[(ushort)a];"
                                               : "result = table[(uchar)a];");
  site.add_input(step, "table", 1);
  return step;
}

}  // namespace tegula::opencl
