#pragma once

#include "kernels/kernels.h"

// Call only where the processor has AVX-512 F, BW, DQ and VL. The AVX-512 kernel sets take their
// other kernels from AVX2, and the rule about templates in avx2.h applies here too. VNNI
// instructions are written in assembly, so that the compiler emits them nowhere else.
namespace tegula::kernels::avx512 {

extern const ValueKernels kValue;
extern const WindowKernels kWindow;
extern const FloatKernels kFloat;
extern const BlockKernels kBlocks;
extern const BlockKernels kVnniBlocks;
extern const AttentionKernels kAttention;

void binary(const tg_binary& given, const int8_t* a, const int8_t* b, int8_t* out, int64_t count);
void lookup(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count);
void saturating_sums(const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out);

void saturating_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
template <bool kHasVnni>
void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out);

/// `transpose_words`, for at least 16 rows and columns.
void transpose_squares(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step,
                       int64_t rows, int64_t columns);

// These are for processors with VNNI.
bool split(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count);
void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
void quad_sums(const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out);
void pair_accumulate(const PairGemm& op, Pixels<int32_t> sums);
void depthwise_accumulate(const Depthwise& op, Pixels<int32_t> sums);
void direct_depthwise(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer,
                      int8_t* out);

}  // namespace tegula::kernels::avx512
