#include "embedded/kernels/matmul.h"

#include "backends/mcu/lowering.h"

namespace tegula::mcu {

Lowered lower(const MatMul& op, const Site& site) {
  const Tensor& left = site.input(0);
  const Tensor& right = site.input(1);
  const tg_matmul shape{narrow(left.shape[0]),  narrow(left.shape[1]),
                        narrow(right.shape[1]), narrow(left.shape[2]),
                        type_of(left),          left.zero_point,
                        right.zero_point,       op.multiplier.fraction,
                        op.multiplier.exponent, output_of(site.output(), op.rounding)};
  return {{{site.is_float() ? TG_KERNEL_IN("matmul.h", tg_matmul_floats)
                            : TG_KERNEL_IN("matmul.h", tg_matmul_integers),
            {parameters(shape), site.in(0), site.in(1), site.out()}}}};
}

}  // namespace tegula::mcu
