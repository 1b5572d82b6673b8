#include "kernels/generic/attention_set.h"
#include "kernels/generic/block_set.h"
#include "kernels/portable/portable.h"

namespace tegula::kernels::portable {
namespace {

struct PlainDot {
  static constexpr int kLanes = 4;
  static constexpr int kVectors = 1;
  static constexpr int kByteOffset = 0;
  using L = Lanes<kLanes>;

  template <bool kHas4Bits>
  TG_INLINE static void add(L::Bits& sums, L::Words weights, const int8_t* inputs) {
    for (int i = 0; i < 4; ++i) sums += L::Bits(weights >> 8 * i & 255) * int32_t{inputs[i]};
  }
};

}  // namespace

const BlockKernels kBlocks = BlockSet<PlainDot>::kKernels;
const AttentionKernels kAttention = AttentionSet<4, 4>::kKernels;

}  // namespace tegula::kernels::portable
