#include "kernels/requantizer.h"

#include "embedded/rounding.h"

namespace tegula::kernels {

Scaling complete(std::span<ScalingBlock> blocks, OutputRange range) {
  for (ScalingBlock& block : blocks) {
    for (int64_t lane = 0; lane < kBlock; ++lane) {
      // A fraction of 0 gives 0 with any shift.
      const int32_t exponent =
          block.rescale.fraction[lane] == 0 ? -2 : block.rescale.exponent[lane];
      if (exponent >= 0) return Scaling::kAny;
      block.shift[lane / 4 * 4 + lane % 2 * 2 + lane % 4 / 2] = -exponent - 1;
      block.rounding[lane % 2][lane / 2] = (int64_t{1} << (30 - exponent)) + (1 << 30);
    }
  }
  return range.low >= range.zero_point ? Scaling::kRectified : Scaling::kRightShift;
}

void WideScaling::place(int64_t lane, int64_t bias, int32_t fraction, int32_t exponent) {
  factor[lane] = tg_top_of_fraction(fraction);
  offset[lane] = bias * factor[lane] + (uint64_t{1} << (14 - exponent));
  shift[lane] = 15 - exponent;
}

}  // namespace tegula::kernels
