#pragma once

#include "kernels/kernels.h"

// Call only where the processor has AVX-512 F, BW, DQ and VL. The AVX-512 kernel sets take their
// other kernels from AVX2, and the rule about templates in avx2.h applies here too. VNNI
// instructions are written in assembly, so that the compiler emits them nowhere else.
namespace tegula::kernels::avx512 {

extern const FloatKernels kFloat;

void saturating_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
template <bool kHasVnni>
void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out);

// These are for processors with VNNI.
bool split(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count);
void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
void direct_depthwise(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer,
                      int8_t* out);

}  // namespace tegula::kernels::avx512
