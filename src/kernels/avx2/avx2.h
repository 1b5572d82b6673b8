#pragma once

#include "kernels/kernels.h"

// Call only where the processor has AVX2 and FMA. These sources must not instantiate a template
// that other code also could: the linker might pick the AVX2 copy for the whole program.
namespace tegula::kernels::avx2 {

extern const IntegerKernels kInteger;
extern const ValueKernels kValue;
extern const WindowKernels kWindow;
extern const FloatKernels kFloat;
extern const HalfKernels kHalves;  ///< These also need F16C.
extern const BlockKernels kBlocks;
extern const BlockKernels kVnniBlocks;
extern const AttentionKernels kAttention;  ///< So do these.

/// For a processor that also has AVX-VNNI.
IntegerKernels with_vnni();

void widen(const int8_t* from, int16_t* to, int64_t count);
void pair_gemm(const PairGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
template <bool kHasVnni = false>
void pair_accumulate(const PairGemm& op, Pixels<int32_t> sums);
bool split(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count);
void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
void quad_sums(const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out);
void pair_rows(const int8_t* upper, const int8_t* lower, RowPair* to, int64_t count);
template <bool kHasVnni = false>
void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out);
template <bool kHasVnni = false>
void depthwise_accumulate(const Depthwise& op, Pixels<int32_t> sums);
void binary(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count);

}  // namespace tegula::kernels::avx2
