#include "backends/opencl/ops/ops.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

// In the order of the kinds.
constexpr std::string_view kFunctions[] = {
    "x",
    "fabs(x)",
    "sign(x)",
    "floor(x)",
    "ceil(x)",
    "rint(x)",
    "sqrt(x)",
    "1.0f / sqrt(x)",
    "exp(x)",
    "log(x)",
    "sin(x)",
    "cos(x)",
    "tanh(x)",
    "1.0f / (1.0f + exp(-x))",
    "x < 0.0f ? expm1(x) : x",
    "0.5f * x * erfc(x * -M_SQRT1_2_F)",
    "0.5f * x * (1.0f + tanh(M_2_SQRTPI_F * M_SQRT1_2_F * (x + 0.044715f * x * x * x)))",
    "x * clamp(x + 3.0f, ($FLOATS)0, ($FLOATS)6) / 6.0f",
    "erf(x)",
    "atan(x)"};

Work each(const Site& site, std::vector<Argument> inputs, std::string_view result) {
  inputs.push_back(site.writes());
  return {
      {std::move(inputs), fmt::format("\n  out[id] = {};\n", result), site.output().elements()}};
}

}  // namespace

Result<Work> generate(const Unary& op, const Site& site) {
  const int lanes = lanes_in(site.output().elements(), std::min(site.limits.lanes, 8));
  const Fields fields = {{"FUNCTION", std::string(kFunctions[static_cast<size_t>(op.kind)])},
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
    TG_TRY(site.needs_division());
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
  return each(site, {site.reads("in")},
              input.type == DType::kFloat32
                  ? "clamp(convert_long_sat(in[id]), -(1L << 62), 1L << 62)"
                  : "in[id]");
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
