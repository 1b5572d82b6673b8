#pragma once

#include "kernels/kernels.h"

// For 64-bit Arm. These sources must not instantiate a template that other code also could: the
// linker might pick a copy with instructions that the processor lacks for the whole program.
namespace tegula::kernels::neon {

extern const IntegerKernels kInteger;
extern const BlockKernels kBlocks;
extern const BlockKernels kDotBlocks;  ///< Only where the processor has dot products.

/// Only where the processor has dot products.
void use_dot_products(IntegerKernels& set);
/// Only where it also has the 8-bit matrix instructions.
void use_matrix_products(IntegerKernels& set);

void pair_gemm(const PairGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
void pair_accumulate(const PairGemm& op, Pixels<int32_t> sums);
void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out);
void depthwise_accumulate(const Depthwise& op, Pixels<int32_t> sums);
void direct_depthwise(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer,
                      int8_t* out);

}  // namespace tegula::kernels::neon
