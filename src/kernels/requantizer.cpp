#include "kernels/requantizer.h"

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

}  // namespace tegula::kernels
