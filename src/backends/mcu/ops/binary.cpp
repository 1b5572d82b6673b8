#include "backends/kernel_constants.h"
#include "backends/mcu/lowering.h"
#include "backends/plain/arithmetic.h"
#include "embedded/kernels/broadcast.h"

namespace tegula::mcu {
namespace {

tg_loops broadcast_loops(const Site& site) {
  const Shape& shape = site.output().shape;
  const Shape left = broadcast_strides(site.input(0).shape, shape.size());
  const Shape right = broadcast_strides(site.input(1).shape, shape.size());
  std::vector<kernels::CopyAxis> axes;
  for (size_t i = 0; i < shape.size(); ++i) axes.push_back({shape[i], left[i], right[i]});
  return loops_of(axes);
}

bool has_one_shape(const Site& site) {
  return site.input(0).elements() == site.output().elements() &&
         site.input(1).elements() == site.output().elements();
}

std::optional<Kernel> row_pair_kernel(const Binary& op, const Site& site, const tg_binary& rule) {
  constexpr std::string_view kHeader = "broadcast.h";
  const auto is_small = [&](int side) {
    return tg_is_small(rule.fractions[side], rule.exponents[side]) != 0;
  };
  if (rule.rounding != TG_ROUND_TWICE || !has_one_shape(site) || !is_small(2)) return std::nullopt;
  const DType from = site.input().type;
  const DType to = site.output().type;
  if (op.kind == Binary::Kind::kAdd && from == to && is_small(0) && is_small(1))
    return from == DType::kInt8 ? TG_KERNEL_IN(kHeader, tg_add_int8)
                                : TG_KERNEL_IN(kHeader, tg_add_int16);
  if (op.kind != Binary::Kind::kMultiply) return std::nullopt;
  if (from == to)
    return from == DType::kInt8 ? TG_KERNEL_IN(kHeader, tg_multiply_int8)
                                : TG_KERNEL_IN(kHeader, tg_multiply_int16);
  if (to == DType::kInt8) return TG_KERNEL_IN(kHeader, tg_multiply_int16_to_int8);
  return std::nullopt;
}

tg_integer_pairs integer_pairs(const Binary& op, const Site& site) {
  tg_integer_pairs pairs{0, 0, broadcast_loops(site), static_cast<int32_t>(op.kind),
                         type_of(site.input())};
  with_element_type(site.input().type, [&]<typename T>(T /*zero*/) {
    if constexpr (std::is_integral_v<T>) {
      pairs.low = cast_element<int64_t>(plain::clamped(std::numeric_limits<T>::min(), op.clamp));
      pairs.high = cast_element<int64_t>(plain::clamped(std::numeric_limits<T>::max(), op.clamp));
    }
  });
  return pairs;
}

}  // namespace

Lowered lower(const Binary& op, const Site& site) {
  using enum Binary::Kind;
  constexpr std::string_view kHeader = "broadcast.h";
  const auto with = [&](Kernel kernel, const auto& shape) {
    return site.elementwise({kernel, {parameters(shape), site.in(0), site.in(1), site.out()}});
  };
  if (op.scaling) {
    const tg_binary arithmetic = scaled_binary(site.graph, site.node);
    if (const std::optional<Kernel> kernel = row_pair_kernel(op, site, arithmetic))
      return with(*kernel, tg_row_pair{arithmetic, narrow(site.output().elements())});
    return with(TG_KERNEL_IN(kHeader, tg_combine_quantized),
                tg_quantized_pairs{broadcast_loops(site), arithmetic, type_of(site.input()),
                                   type_of(site.output())});
  }
  if (op.kind == kAdd && site.input().type == DType::kInt32 && has_one_shape(site)) {
    const tg_integer_pairs pairs = integer_pairs(op, site);
    return with(
        TG_KERNEL_IN(kHeader, tg_add_int32),
        tg_int32_sum{narrow(site.output().elements()), narrow(pairs.low), narrow(pairs.high)});
  }
  if (!site.is_float()) {
    Lowered lowered = with(TG_KERNEL_IN(kHeader, tg_combine_integers), integer_pairs(op, site));
    if (may_divide_by_zero(site.graph, site.node)) {
      const tg_divisors divisors{narrow(site.input(1).elements()), type_of(site.input(1))};
      lowered.calls.insert(lowered.calls.begin(), {TG_KERNEL_IN(kHeader, tg_has_zero),
                                                   {parameters(divisors), site.in(1)},
                                                   {"TG_MCU_DIVISION_BY_ZERO", kDivisionByZero}});
    }
    return lowered;
  }
  const bool is_wide = op.kind == kPower || op.kind == kFloorDivide || op.kind == kFloorModulo;
  return with(
      is_wide            ? TG_KERNEL_IN(kHeader, tg_combine_floats_wide)
      : op.only_compares ? TG_KERNEL_IN(kHeader, tg_choose_floats)
                         : TG_KERNEL_IN(kHeader, tg_combine_floats),
      tg_float_pairs{broadcast_loops(site), static_cast<int32_t>(op.kind), float_range(op.clamp)});
}

}  // namespace tegula::mcu
