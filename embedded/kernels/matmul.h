/* Products of [batch, m, depth] by [batch, n, depth]. */
#ifndef TEGULA_EMBEDDED_KERNELS_MATMUL_H
#define TEGULA_EMBEDDED_KERNELS_MATMUL_H

#include "embedded/kernels/elements.h"

/* Floats use only the sizes. */
typedef struct {
  int32_t batches, m, n, depth;
  int32_t input_type, left_zero, right_zero, fraction, exponent;
  tg_output output;
} tg_matmul;

TG_KERNEL void tg_matmul_integers(const tg_matmul* op, const void* a, const void* b, void* out) {
  for (int32_t row = 0; row < op->batches * op->m; ++row) {
    for (int32_t column = 0; column < op->n; ++column) {
      const int32_t left = row * op->depth;
      const int32_t right = (row / op->m * op->n + column) * op->depth;
      int64_t sum = 0;
      for (int32_t i = 0; i < op->depth; ++i) {
        sum += (int64_t)(tg_load_narrow(a, op->input_type, left + i) - op->left_zero) *
               (tg_load_narrow(b, op->input_type, right + i) - op->right_zero);
      }
      tg_store(out, op->output.type, row * op->n + column,
               tg_output_of(&op->output, sum, op->fraction, op->exponent));
    }
  }
}

TG_KERNEL void tg_matmul_floats(const tg_matmul* op, const float* a, const float* b, float* out) {
  for (int32_t row = 0; row < op->batches * op->m; ++row, a += op->depth) {
    const float* right = b + row / op->m * op->n * op->depth;
    for (int32_t column = 0; column < op->n; ++column, right += op->depth) {
      tg_float_sum sum = tg_begin_sum(op->depth);
      for (int32_t i = 0; i < op->depth; ++i) tg_add_to_sum(&sum, a[i] * right[i]);
      *out++ = tg_end_sum(sum);
    }
  }
}

#endif
