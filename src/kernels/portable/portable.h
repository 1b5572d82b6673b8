#pragma once

#include "kernels/kernels.h"

// For any processor. The other sets call the functions here where they have nothing faster.
namespace tegula::kernels::portable {

extern const IntegerKernels kInteger;
extern const ValueKernels kValue;
extern const WindowKernels kWindow;
extern const FloatKernels kFloat;
extern const BlockKernels kBlocks;
extern const AttentionKernels kAttention;

void widen(const int8_t* from, int16_t* to, int64_t count);
bool split(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count);
void pair_rows(const int8_t* upper, const int8_t* lower, RowPair* to, int64_t count);
void binary(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count);
void arg_max(const int8_t* in, int64_t lines, int64_t length, uint8_t* out);

}  // namespace tegula::kernels::portable
