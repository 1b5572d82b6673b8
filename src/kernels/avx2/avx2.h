#pragma once

#include "kernels/kernels.h"

// Call only where the processor has AVX2 and FMA. The sources use no standard-library template,
// since the linker could pick their AVX2 copy of one for the whole program.
namespace tegula::kernels::avx2 {

void widen(const int8_t* from, int16_t* to, int64_t count);
void gemm(const Gemm& gemm, const Requantizer& requantizer, int8_t* out, int64_t pixel_step);
void gemm_accumulate(const Gemm& gemm, int32_t* sums, int64_t pixel_step);
void depthwise(const Depthwise& op, const Requantizer& requantizer, int8_t* out,
               int64_t pixel_step);
void requantize(const int32_t* sums, int64_t pixels, int64_t channels,
                const Requantizer& requantizer, int8_t* out, int64_t pixel_step);
void binary(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count);
void float_gemm(const FloatConvolution& op, float* out, int64_t pixel_step);
void float_depthwise(const FloatConvolution& op, float* out, int64_t pixel_step);

}  // namespace tegula::kernels::avx2
