#include "kernels/avx512/avx512.h"
#include "kernels/generic/attention_set.h"
#include "kernels/generic/block_set.h"
#include "kernels/generic/x86_dot.h"

namespace tegula::kernels::avx512 {

const BlockKernels kBlocks = BlockSet<X86Dot<16, false>>::kKernels;
const BlockKernels kVnniBlocks = BlockSet<X86Dot<16, true>>::kKernels;
const AttentionKernels kAttention = AttentionSet<16, 4>::kKernels;

}  // namespace tegula::kernels::avx512
