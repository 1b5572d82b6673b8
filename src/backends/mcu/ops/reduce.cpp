#include "embedded/kernels/reduce.h"

#include "backends/mcu/lowering.h"
#include "backends/plain/arithmetic.h"

namespace tegula::mcu {

Lowered lower(const Reduce& op, const Site& site) {
  const Tensor& input = site.input();
  const Shape strides = strides_of(input.shape);
  std::vector<kernels::CopyAxis> kept;
  std::vector<kernels::CopyAxis> reduced;
  for (int64_t axis = 0; axis < std::ssize(strides); ++axis) {
    (std::ranges::count(op.axes, axis) > 0 ? reduced : kept)
        .push_back({input.shape[axis], strides[axis], 0});
  }
  // The output may overwrite the input: no output's offset is past that of its first input.
  const auto with = [&](Kernel kernel, const auto& shape) {
    return Lowered{{{kernel, {parameters(shape), site.in(), site.out()}}}, {0}};
  };
  if (op.kind == Reduce::Kind::kScaledSum) {
    return with(
        TG_KERNEL_IN("reduce.h", tg_sum_quantized),
        tg_scaled_sum{loops_of(kept), loops_of(reduced), input.zero_point, op.multiplier.fraction,
                      op.multiplier.exponent, output_of(site.output(), op.rounding)});
  }
  const int64_t count = input.elements() / site.output().elements();
  return with(
      plain::adds_floats(op, input.type) ? TG_KERNEL_IN("reduce.h", tg_sum_floats)
      : site.is_float()                  ? TG_KERNEL_IN("reduce.h", tg_reduce_floats)
                                         : TG_KERNEL_IN("reduce.h", tg_reduce_integers),
      tg_reduction{loops_of(kept), loops_of(reduced), static_cast<int32_t>(plain::step_of(op.kind)),
                   narrow(op.kind == Reduce::Kind::kMean ? count : 1), type_of(input),
                   narrow(count), op.skips_nan});
}

}  // namespace tegula::mcu
