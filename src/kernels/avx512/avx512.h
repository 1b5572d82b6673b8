#pragma once

#include "kernels/kernels.h"

// Call only where the processor has AVX-512 F, BW, DQ, VL and VNNI. The set takes its other kernels
// from AVX2, and keeps the same rule about templates.
namespace tegula::kernels::avx512 {

extern const FloatKernels kFloat;

bool split(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count);
void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out);
void direct_depthwise(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer,
                      int8_t* out);

}  // namespace tegula::kernels::avx512
