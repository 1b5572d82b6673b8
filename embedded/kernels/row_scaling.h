/* Kernels that scale each row by its own length or range. */
#ifndef TEGULA_EMBEDDED_KERNELS_ROW_SCALING_H
#define TEGULA_EMBEDDED_KERNELS_ROW_SCALING_H

#include "embedded/kernels/elements.h"
#include "embedded/row_functions.h"

typedef struct {
  int32_t rows, depth;
  int32_t zero_point, shifts_first;
} tg_normalization;

typedef struct {
  int32_t rows, depth;
  int32_t is_asymmetric;
} tg_row_quantization;

TG_KERNEL void tg_l2_normalize(const tg_normalization* op, const int8_t* in, int8_t* out) {
  for (int32_t row = 0; row < op->rows; ++row, in += op->depth, out += op->depth) {
    tg_normalize_row(op->zero_point, op->shifts_first, in, out, op->depth);
  }
}

TG_KERNEL void tg_quantize_rows(const tg_row_quantization* op, const float* in, int16_t* out,
                                float* scales) {
  for (int32_t row = 0; row < op->rows; ++row, in += op->depth, out += op->depth) {
    scales[row] = tg_quantize_row(op->is_asymmetric, in, out, op->depth);
  }
}

#endif
