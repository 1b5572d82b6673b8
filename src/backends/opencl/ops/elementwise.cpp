#include "backends/kernel_constants.h"
#include "backends/opencl/ops/ops.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

std::string_view function_of(Unary::Kind kind) {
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
  return {};
}

int most_lanes_of(Unary::Kind kind, const Site& site) {
  using enum Unary::Kind;
  if (kind == kRoundToFloat16 || kind == kRoundToBfloat16) return 1;
  // With PoCL, one huge angle in a vector spoils the results of the other lanes.
  if (kind == kSin || kind == kCos) return 1;
  const bool divides = kind == kSqrt || kind == kRsqrt || kind == kHardSwish;
  return std::min(divides ? site.dividing_lanes() : site.limits.lanes, 8);
}

Work each(const Site& site, std::vector<Argument> inputs, std::string_view result) {
  inputs.push_back(site.writes());
  return {
      {std::move(inputs), fmt::format("\n  out[id] = {};\n", result), site.output().elements()}};
}

}  // namespace

Result<Work> generate(const Unary& op, const Site& site) {
  const int lanes = lanes_in(site.output().elements(), most_lanes_of(op.kind, site));
  const Fields fields = {{"FUNCTION", std::string(function_of(op.kind))},
                         {"RESULT", clamped("value", op.clamp, DType::kFloat32, lanes)}};
  return Work{{{site.reads("in"), site.writes()},
               filled(R"(
  const $FLOATS x = $LOAD(in + id * $LANES), value = $FUNCTION;
  $STORE($RESULT, out + id * $LANES);
)",
                      fields + vector_fields(lanes)),
               site.output().elements() / lanes}};
}

Result<Work> generate(const Convert& op, const Site& site) {
  const Tensor& input = site.input();
  const Tensor& output = site.output();
  if (op.quantizes()) {
    TG_TRY(site.needs_scale(output.scale));
    const IntegerRange range = range_of(output.type);
    return each(
        site, {site.reads("in")},
        fmt::format("{}(in[id], {}, {}, {}, {})",
                    op.kind == Convert::Kind::kQuantize ? "tg_quantize" : "tg_quantize_to_even",
                    literal(output.scale), output.zero_point, range.low, range.high));
  }
  if (op.kind == Convert::Kind::kDequantize) {
    TG_TRY(site.needs_scale(input.scale));
    return each(
        site, {site.reads("in")},
        fmt::format("tg_dequantize(in[id], {}, {})", literal(input.scale), input.zero_point));
  }
  if (output.type == DType::kBool) return each(site, {site.reads("in")}, "in[id] != 0");
  if (output.type == DType::kFloat32)
    return each(site, {site.reads("in")}, "convert_float_rte(in[id])");
  if (input.type != DType::kFloat32) return each(site, {site.reads("in")}, "in[id]");
  const tg_cast_limits limits = cast_limits(op, output.type);
  return each(
      site, {site.reads("in")},
      fmt::format("tg_cast_float(in[id], (tg_cast_limits){{{}, {}, {}}})", long_literal(limits.low),
                  long_literal(limits.high), long_literal(limits.of_nan)));
}

Result<Work> generate(const Lookup& /*op*/, const Site& site) {
  return each(
      site, {site.reads("in"), site.reads("table", 1)},
      site.input().type == DType::kInt16 ? "table[(ushort)in[id]]" : "table[(uchar)in[id]]");
}

Result<Work> generate(const Select& /*op*/, const Site& site) {
  return each(site, {site.reads("condition"), site.reads("yes", 1), site.reads("no", 2)},
              "condition[id] != 0 ? yes[id] : no[id]");
}

}  // namespace tegula::opencl
