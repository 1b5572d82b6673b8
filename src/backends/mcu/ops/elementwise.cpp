#include "backends/kernel_constants.h"
#include "backends/mcu/lowering.h"
#include "embedded/kernels/convert.h"
#include "embedded/kernels/unary.h"
#include "graph/quantization.h"

namespace tegula::mcu {
namespace {

Kernel kernel_for(Unary::Kind kind) {
  using enum Unary::Kind;
  constexpr std::string_view kHeader = "unary.h";
  switch (kind) {
    case kAbs:
      return TG_KERNEL_IN(kHeader, tg_unary_abs);
    case kSign:
      return TG_KERNEL_IN(kHeader, tg_unary_sign);
    case kFloor:
      return TG_KERNEL_IN(kHeader, tg_unary_floor);
    case kCeil:
      return TG_KERNEL_IN(kHeader, tg_unary_ceil);
    case kRound:
      return TG_KERNEL_IN(kHeader, tg_unary_round);
    case kSqrt:
      return TG_KERNEL_IN(kHeader, tg_unary_sqrt);
    case kRsqrt:
      return TG_KERNEL_IN(kHeader, tg_unary_rsqrt);
    case kExp:
      return TG_KERNEL_IN(kHeader, tg_unary_exp);
    case kLog:
      return TG_KERNEL_IN(kHeader, tg_unary_log);
    case kSin:
      return TG_KERNEL_IN(kHeader, tg_unary_sin);
    case kCos:
      return TG_KERNEL_IN(kHeader, tg_unary_cos);
    case kTanh:
      return TG_KERNEL_IN(kHeader, tg_unary_tanh);
    case kLogistic:
      return TG_KERNEL_IN(kHeader, tg_unary_logistic);
    case kElu:
      return TG_KERNEL_IN(kHeader, tg_unary_elu);
    case kGelu:
      return TG_KERNEL_IN(kHeader, tg_unary_gelu);
    case kGeluByTanh:
      return TG_KERNEL_IN(kHeader, tg_unary_gelu_by_tanh);
    case kSwish:
      return TG_KERNEL_IN(kHeader, tg_unary_swish);
    case kHardSwish:
      return TG_KERNEL_IN(kHeader, tg_unary_hard_swish);
    case kErf:
      return TG_KERNEL_IN(kHeader, tg_unary_erf);
    case kAtan:
      return TG_KERNEL_IN(kHeader, tg_unary_atan);
    case kSignOrZero:
      return TG_KERNEL_IN(kHeader, tg_unary_sign_or_zero);
    case kRoundToFloat16:
      return TG_KERNEL_IN(kHeader, tg_unary_round_to_float16);
    case kRoundToBfloat16:
      return TG_KERNEL_IN(kHeader, tg_unary_round_to_bfloat16);
    case kIdentity:
      break;
  }
  return TG_KERNEL_IN(kHeader, tg_unary_identity);
}

}  // namespace

Lowered lower(const Unary& op, const Site& site) {
  const tg_unary shape{narrow(site.output().elements()), float_range(op.clamp)};
  return site.elementwise({kernel_for(op.kind), {parameters(shape), site.in(), site.out()}});
}

Lowered lower(const Convert& op, const Site& site) {
  constexpr std::string_view kHeader = "convert.h";
  const Tensor& output = site.output();
  const bool gives_float = output.type == DType::kFloat32;
  if (site.input().type == output.type && output.type != DType::kBool) {
    return site.elementwise(copy_call(site.in(), site.out(), output.bytes()));
  }
  if (site.is_float() && op.casts()) {
    const tg_float_cast cast{cast_limits(op, output.type), narrow(output.elements()),
                             type_of(output)};
    return site.elementwise(
        {TG_KERNEL_IN(kHeader, tg_cast_floats), {parameters(cast), site.in(), site.out()}});
  }
  const auto casts = [&](DType from, DType to) {
    return site.input().type == from && output.type == to;
  };
  if (casts(DType::kInt16, DType::kInt32) || casts(DType::kInt32, DType::kInt16)) {
    return site.elementwise({output.type == DType::kInt32
                                 ? TG_KERNEL_IN(kHeader, tg_cast_int16_to_int32)
                                 : TG_KERNEL_IN(kHeader, tg_cast_int32_to_int16),
                             {parameters(narrow(output.elements())), site.in(), site.out()}});
  }
  const Tensor& integers = gives_float ? site.input() : output;
  const IntegerRange range = range_of(integers.type);
  const bool is_cast = op.casts();
  const tg_conversion shape{narrow(output.elements()),
                            type_of(site.input()),
                            type_of(output),
                            is_cast ? 1 : integers.scale,
                            is_cast ? 0 : integers.zero_point,
                            range.low,
                            range.high,
                            op.kind == Convert::Kind::kQuantizeToEven};
  const Kernel kernel = gives_float      ? TG_KERNEL_IN(kHeader, tg_dequantize_integers)
                        : op.quantizes() ? TG_KERNEL_IN(kHeader, tg_quantize_floats)
                                         : TG_KERNEL_IN(kHeader, tg_cast_integers);
  return site.elementwise({kernel, {parameters(shape), site.in(), site.out()}});
}

}  // namespace tegula::mcu
