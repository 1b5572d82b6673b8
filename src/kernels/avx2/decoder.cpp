#include "kernels/avx2/avx2.h"
#include "kernels/generic/attention_set.h"
#include "kernels/generic/block_set.h"
#include "kernels/generic/x86_dot.h"

namespace tegula::kernels::avx2 {

const BlockKernels kBlocks = BlockSet<X86Dot<8, false>>::kKernels;
const BlockKernels kVnniBlocks = BlockSet<X86Dot<8, true>>::kKernels;
const AttentionKernels kAttention = AttentionSet<8, 2>::kKernels;

}  // namespace tegula::kernels::avx2
