/* Softmax along rows. Each output is written after the last read of its input. */
#ifndef TEGULA_EMBEDDED_KERNELS_SOFTMAX_H
#define TEGULA_EMBEDDED_KERNELS_SOFTMAX_H

#include "embedded/kernels/elements.h"
#include "embedded/kernels/real_functions.h"
#include "embedded/row_functions.h"

typedef struct {
  int32_t rows, depth;
  int32_t output_type;
  float beta;
  tg_multiplier input;     /* From quantized input differences to fixed point. */
  tg_multiplier logarithm; /* The inverse of `input`. */
} tg_softmax;

static inline int32_t tg_row_top(const void* in, int32_t type, int32_t depth) {
  int32_t top = INT32_MIN;
  for (int32_t i = 0; i < depth; ++i) {
    const int32_t value = tg_load_narrow(in, type, i);
    top = value > top ? value : top;
  }
  return top;
}

/* `numerators` is indexed by the distance from the row's maximum. */
static inline int32_t tg_row_denominator(const int32_t* numerators, const int8_t* in, int32_t depth,
                                         int32_t top) {
  int32_t sum = 0;
  for (int32_t i = 0; i < depth; ++i) sum = tg_softmax_accumulate(sum, numerators[top - in[i]]);
  return sum;
}

TG_KERNEL void tg_softmax_int8(const tg_softmax* op, const int8_t* in, const int32_t* numerators,
                               void* out) {
  const int32_t bits = op->output_type == TG_MCU_INT8 ? 8 : 16;
  for (int32_t row = 0, at = 0; row < op->rows; ++row, in += op->depth) {
    const int32_t top = tg_row_top(in, TG_MCU_INT8, op->depth);
    const tg_reciprocal scale =
        tg_reciprocal_of(tg_row_denominator(numerators, in, op->depth, top));
    for (int32_t i = 0; i < op->depth; ++i) {
      tg_store(out, op->output_type, at++, tg_softmax_output(numerators[top - in[i]], scale, bits));
    }
  }
}

/* For one row of so few values that working out each numerator is quick, and saves their table. */
#define TG_MOST_FOR_SHORT_SOFTMAX 16

TG_KERNEL void tg_softmax_short_int8(const tg_softmax* op, const int8_t* in, int8_t* out) {
  int32_t numerators[TG_MOST_FOR_SHORT_SOFTMAX], sum = 0;
  const int32_t top = tg_row_top(in, TG_MCU_INT8, op->depth);
  for (int32_t i = 0; i < op->depth; ++i) {
    numerators[i] = tg_softmax_numerator(top - in[i], op->input.fraction, op->input.exponent);
    sum = tg_softmax_accumulate(sum, numerators[i]);
  }
  const tg_reciprocal scale = tg_reciprocal_of(sum);
  for (int32_t i = 0; i < op->depth; ++i)
    out[i] = (int8_t)tg_softmax_output(numerators[i], scale, 8);
}

TG_KERNEL void tg_log_softmax_int8(const tg_softmax* op, const int8_t* in,
                                   const int32_t* numerators, int8_t* out) {
  for (int32_t row = 0; row < op->rows; ++row, in += op->depth) {
    const int32_t top = tg_row_top(in, TG_MCU_INT8, op->depth);
    const tg_log_row sum =
        tg_log_row_of(tg_row_denominator(numerators, in, op->depth, top), op->input, op->logarithm);
    for (int32_t i = 0; i < op->depth; ++i) {
      *out++ = (int8_t)tg_log_softmax_output(in[i] - top, sum, op->input);
    }
  }
}

TG_KERNEL void tg_softmax_int16(const tg_softmax* op, const int16_t* in, const int16_t* exp_curve,
                                const int16_t* inverse_curve, int16_t* out) {
  for (int32_t row = 0; row < op->rows; ++row, in += op->depth, out += op->depth) {
    tg_softmax_row_int16(op->input, exp_curve, inverse_curve, in, out, op->depth);
  }
}

TG_KERNEL void tg_softmax_floats(const tg_softmax* op, const float* in, float* out) {
  for (int32_t row = 0; row < op->rows; ++row, in += op->depth, out += op->depth) {
    float top = in[0];
    tg_float_sum sum = tg_begin_sum(op->depth);
    for (int32_t i = 1; i < op->depth; ++i) top = in[i] > top ? in[i] : top;
    for (int32_t i = 0; i < op->depth; ++i) {
      out[i] = (float)tg_exp((in[i] - top) * op->beta);
      tg_add_to_sum(&sum, out[i]);
    }
    const float total = tg_end_sum(sum);
    for (int32_t i = 0; i < op->depth; ++i) out[i] /= total;
  }
}

#endif
