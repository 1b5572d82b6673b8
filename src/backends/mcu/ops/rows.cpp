#include "backends/mcu/lowering.h"
#include "embedded/kernels/row_scaling.h"
#include "embedded/kernels/softmax.h"
#include "graph/quantization.h"

namespace tegula::mcu {
namespace {

int32_t depth_of(const Site& site) { return narrow(site.input().channels()); }
int32_t rows_of(const Site& site) { return narrow(site.input().elements()) / depth_of(site); }

}  // namespace

Lowered lower(const Softmax& op, const Site& site) {
  constexpr std::string_view kHeader = "softmax.h";
  const Multiplier back = op.logarithm.value_or(Multiplier());
  const Argument shape = parameters(tg_softmax{rows_of(site),
                                               depth_of(site),
                                               type_of(site.output()),
                                               op.beta,
                                               {op.multiplier.fraction, op.multiplier.exponent},
                                               {back.fraction, back.exponent}});
  if (site.is_float()) {
    return site.elementwise(
        {TG_KERNEL_IN(kHeader, tg_softmax_floats), {shape, site.in(), site.out()}});
  }
  if (site.input().type == DType::kInt16) {
    return site.elementwise({TG_KERNEL_IN(kHeader, tg_softmax_int16),
                             {shape, site.in(), site.in(1), site.in(2), site.out()}});
  }
  if (!op.logarithm && rows_of(site) == 1 && depth_of(site) <= TG_MOST_FOR_SHORT_SOFTMAX &&
      site.output().type == DType::kInt8)
    return site.elementwise(
        {TG_KERNEL_IN(kHeader, tg_softmax_short_int8), {shape, site.in(), site.out()}});
  return site.elementwise({op.logarithm ? TG_KERNEL_IN(kHeader, tg_log_softmax_int8)
                                        : TG_KERNEL_IN(kHeader, tg_softmax_int8),
                           {shape, site.in(), parameters(softmax_numerators(op)), site.out()}});
}

Lowered lower(const L2Normalize& op, const Site& site) {
  const tg_normalization shape{rows_of(site), depth_of(site), site.input().zero_point,
                               op.shifts_first};
  return site.elementwise(
      {TG_KERNEL_IN("row_scaling.h", tg_l2_normalize), {parameters(shape), site.in(), site.out()}});
}

Lowered lower(const RowQuantize& op, const Site& site) {
  const tg_row_quantization shape{rows_of(site), depth_of(site), op.is_asymmetric};
  return {{{TG_KERNEL_IN("row_scaling.h", tg_quantize_rows),
            {parameters(shape), site.in(), site.out(0), site.out(1)}}}};
}

}  // namespace tegula::mcu
