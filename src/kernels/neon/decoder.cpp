#include <arm_neon.h>

#include "kernels/generic/block_set.h"
#include "kernels/neon/neon.h"

namespace tegula::kernels::neon {
namespace {

// Both instructions take signed bytes.
template <bool kHasDotProducts>
struct NeonDot {
  static constexpr int kLanes = 4;
  static constexpr int kVectors = kHasDotProducts ? 4 : 2;
  static constexpr int kByteOffset = 128;
  using L = Lanes<kLanes>;

  template <bool kHas4Bits>
  TG_INLINE static void add(L::Bits& sums, L::Words weights, const int8_t* inputs) {
    int32_t four = 0;
    __builtin_memcpy(&four, inputs, sizeof four);
    const auto all = int8x16_t(vdupq_n_s32(four));
    const auto own = int8x16_t(kHas4Bits ? weights : weights ^ 0x80808080U);
    if constexpr (kHasDotProducts) {
      // In assembly, so that the compiler emits it nowhere else.
      asm(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(own), "w"(all));
    } else {
      // No input is -128, so the sum of a pair fits 16 bits.
      const int16x8_t pairs =
          vpaddq_s16(vmull_s8(vget_low_s8(own), vget_low_s8(all)), vmull_high_s8(own, all));
      sums = L::Bits(vpadalq_s16(int32x4_t(sums), pairs));
    }
  }
};

}  // namespace

const BlockKernels kBlocks = BlockSet<NeonDot<false>>::kKernels;
const BlockKernels kDotBlocks = BlockSet<NeonDot<true>>::kKernels;

}  // namespace tegula::kernels::neon
