#include "backends/opencl/ops/ops.h"
#include "backends/plain/arithmetic.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

constexpr std::string_view kReduce = R"(
  in += $FIRST;
  $TOTAL sum = $START;
  for (int i = 0; i < $COUNT; ++i) {
    const $VALUE value = in[$NEXT];
    $STEP;
  }
  out[id] = $EPILOGUE;
)";

Fields float_steps(const Reduce& op) {
  using enum Reduce::Kind;
  if (plain::adds_floats(op, DType::kFloat32)) {
    return {{"TOTAL", "tg_float_sum"},
            {"START", "tg_begin_sum($COUNT)"},
            {"STEP", "tg_add_to_sum(&sum, value)"},
            {"EPILOGUE",
             op.kind == kMean ? "TG_DIVIDE(tg_end_sum(sum), (float)$COUNT)" : "tg_end_sum(sum)"}};
  }
  return {{"TOTAL", "float"},
          {"START", literal(plain::identity_of<float>(op.kind))},
          {"STEP", op.kind == kProduct ? "sum *= value"
                                       : "if (value $ORDER sum || $KEEPS_NAN) sum = value"},
          {"KEEPS_NAN", op.skips_nan ? "0" : "isnan(value)"},
          {"EPILOGUE", "sum"}};
}

Fields integer_steps(const Reduce& op, const Site& site, int64_t count) {
  using enum Reduce::Kind;
  const bool is_scaled = op.kind == kScaledSum;
  const IntegerRange range = range_of(site.output().type);
  const std::string scaled =
      fmt::format("tg_clamp(tg_wrapping_add(tg_scale_total({}, sum, {}, {}), {}), {}L, {})",
                  static_cast<int>(op.rounding), op.multiplier.fraction, op.multiplier.exponent,
                  site.output().zero_point, range.low, range.high);
  return {{"TOTAL", "long"},
          {"START", long_literal(is_scaled ? -count * site.input().zero_point
                                           : plain::identity_of<int64_t>(op.kind))},
          {"STEP", op.chooses_a_value()  ? "if (value $ORDER sum) sum = value"
                   : op.kind == kProduct ? "sum = (ulong)sum * value"
                                         : "sum = (ulong)sum + value"},
          {"EPILOGUE", is_scaled          ? scaled
                       : op.kind == kMean ? "sum / $COUNT"
                                          : "sum"}};
}

}  // namespace

Result<Work> generate(const Reduce& op, const Site& site) {
  const Tensor& input = site.input();
  const Tensor& output = site.output();
  const bool is_float = input.type == DType::kFloat32;
  if (op.kind == Reduce::Kind::kScaledSum) TG_TRY(site.needs(op.rounding));
  const int64_t count = input.elements() / output.elements();
  Shape reduced(input.shape.size(), 1);
  for (const int64_t axis : op.axes) reduced[axis] = input.shape[axis];
  const Fields fields = {{"FIRST", offset_at("id", output.shape, strides_of(input.shape))},
                         {"NEXT", offset_at("i", reduced, strides_of(input.shape))},
                         {"VALUE", is_float ? "float" : "long"},
                         {"ORDER", op.kind == Reduce::Kind::kMax ? ">" : "<"},
                         {"COUNT", count}};
  return Work{
      {{site.reads("in"), site.writes()},
       filled(kReduce, fields + (is_float ? float_steps(op) : integer_steps(op, site, count))),
       output.elements()}};
}

}  // namespace tegula::opencl
