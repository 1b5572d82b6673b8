#include "backends/kernel_constants.h"
#include "backends/opencl/ops/ops.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

constexpr const char* kQuantizeVectorsToEven =
    "result = convert_$RESULT$N(clamp(round_to_even$LANES(a / scale) + zero, (int$N)low, "
    "(int$N)high));";

constexpr const char* kFromFloat16 = R"(
  const ushort bits = a;
  result = vload_half(0, (const half*)&bits);)";

// The value is rounded first, so that the device's own rounding has no part.
constexpr const char* kToFloat16 = R"(
  ushort bits;
  vstore_half(tg_round_to_float16(a), 0, (half*)&bits);
  result = isnan(a) ? (as_uint(a) >> 16 & 0x8000) | 0x7E00 : bits;)";

constexpr const char* kToBfloat16 =
    "result = isnan(a) ? as_uint(a) >> 16 | 0x40 : as_uint(tg_round_to_bfloat16(a)) >> 16;";

Result<Step> quantizing_step(const Convert& op, const Site& site) {
  const Tensor& output = site.output();
  TG_TRY(site.needs_scale(output.scale));
  const IntegerRange range = range_of(output.type);
  Step step = op.kind == Convert::Kind::kQuantize
                  ? Step("result = tg_quantize(a, scale, zero, low, high);")
              : site.limits.divides_exactly
                  ? Step(kQuantizeVectorsToEven, true)
                  : Step("result = tg_quantize_to_even(a, scale, zero, low, high);");
  step.real("scale", output.scale)
      .ints({{"zero", output.zero_point}, {"low", range.low}, {"high", range.high}});
  return step;
}

}  // namespace

Result<Step> step_for(const Convert& op, const Site& site) {
  const Tensor& input = site.input();
  const DType to = site.output().type;
  if (op.quantizes()) return quantizing_step(op, site);
  if (op.kind == Convert::Kind::kDequantize) {
    TG_TRY(site.needs_scale(input.scale));
    Step step("result = scale * convert_float$N(convert_int$N(a) - zero);", true);
    step.real("scale", input.scale).ints({{"zero", input.zero_point}});
    return step;
  }
  if (to == DType::kBool) return Step("result = a != 0;");
  if (to == DType::kFloat32) return Step("result = convert_float_rte(a);");
  if (input.type != DType::kFloat32) return Step("result = a;");
  const tg_cast_limits limits = cast_limits(op, to);
  Step step("result = tg_cast_float(a, (tg_cast_limits){low, high, of_nan});");
  step.longs({{"low", limits.low}, {"high", limits.high}, {"of_nan", limits.of_nan}});
  return step;
}

Result<Step> step_for(const Recode& op, const Site& site) {
  if (op.kind != Recode::Kind::kValue) return tl::unexpected(check_portable(op).error());
  const DType from = site.input().type;
  const DType to = site.output().type;
  return Step(from == DType::kFloat16    ? kFromFloat16
              : from == DType::kBfloat16 ? "result = as_float((uint)a << 16);"
              : to == DType::kFloat16    ? kToFloat16
              : to == DType::kBfloat16   ? kToBfloat16
                                         : "result = a;");
}

}  // namespace tegula::opencl
