#pragma once

#include "kernels/kernels.h"

// Call only on 64-bit Arm with the dot-product instructions. These sources must not instantiate a
// template that other code also could: the linker might pick this copy for the whole program.
namespace tegula::kernels::neon {

extern const IntegerKernels kInteger;

void pair_gemm(const PairGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
void pair_accumulate(const PairGemm& op, Pixels<int32_t> sums);
void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out);
void depthwise_accumulate(const Depthwise& op, Pixels<int32_t> sums);

}  // namespace tegula::kernels::neon
