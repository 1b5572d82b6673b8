/* Reductions over any axes. */
#ifndef TEGULA_EMBEDDED_KERNELS_REDUCE_H
#define TEGULA_EMBEDDED_KERNELS_REDUCE_H

#include "embedded/kernels/arithmetic.h"
#include "embedded/kernels/loops.h"

/* Both sets of loops step through the input. */
typedef struct {
  tg_loops kept, reduced;
  int32_t kind;    /* The TG_BINARY_* that combines the total with the next value. */
  int32_t divisor; /* Of a mean, and otherwise 1. */
  int32_t type;
  int32_t count; /* How many values are reduced to one output. */
  int32_t skips_nan;
} tg_reduction;

typedef struct {
  tg_loops kept, reduced;
  int32_t input_zero, fraction, exponent;
  tg_output output;
} tg_scaled_sum;

TG_KERNEL void tg_sum_quantized(const tg_scaled_sum* op, const void* in, void* out) {
  tg_walk outer, inner;
  int32_t at = 0;
  tg_begin_walk(&outer, &op->kept);
  tg_begin_walk(&inner, &op->reduced);
  do {
    int64_t sum = 0;
    do {
      sum += tg_load_narrow(in, op->output.type, outer.at[0] + inner.at[0]) - op->input_zero;
    } while (tg_step(&inner, &op->reduced, op->reduced.depth));
    const int32_t scaled = tg_scale_total(op->output.rule, sum, op->fraction, op->exponent);
    tg_store(out, op->output.type, at++, tg_finish_output(&op->output, scaled));
  } while (tg_step(&outer, &op->kept, op->kept.depth));
}

TG_KERNEL void tg_reduce_integers(const tg_reduction* op, const void* in, void* out) {
  tg_walk outer, inner;
  int32_t at = 0;
  tg_begin_walk(&outer, &op->kept);
  tg_begin_walk(&inner, &op->reduced);
  do {
    int64_t total = tg_load(in, op->type, outer.at[0]);
    while (tg_step(&inner, &op->reduced, op->reduced.depth)) {
      total = tg_integer_result(op->kind, total, tg_load(in, op->type, outer.at[0] + inner.at[0]));
    }
    tg_store(out, op->type, at++, total / op->divisor);
  } while (tg_step(&outer, &op->kept, op->kept.depth));
}

TG_KERNEL void tg_sum_floats(const tg_reduction* op, const float* in, float* out) {
  tg_walk outer, inner;
  tg_begin_walk(&outer, &op->kept);
  tg_begin_walk(&inner, &op->reduced);
  do {
    tg_float_sum sum = tg_begin_sum(op->count);
    do {
      tg_add_to_sum(&sum, in[outer.at[0] + inner.at[0]]);
    } while (tg_step(&inner, &op->reduced, op->reduced.depth));
    *out++ = tg_end_sum(sum) / (float)op->divisor;
  } while (tg_step(&outer, &op->kept, op->kept.depth));
}

/* Products, maxima and minima. */
TG_KERNEL void tg_reduce_floats(const tg_reduction* op, const float* in, float* out) {
  const float worst = op->kind == TG_BINARY_MAXIMUM ? -TG_INFINITY : TG_INFINITY;
  tg_walk outer, inner;
  tg_begin_walk(&outer, &op->kept);
  tg_begin_walk(&inner, &op->reduced);
  do {
    float total = op->kind == TG_BINARY_MULTIPLY ? 1 : worst;
    do {
      const float value = in[outer.at[0] + inner.at[0]];
      total = op->skips_nan ? tg_compared_result(op->kind, value, total)
                            : tg_float_result(op->kind, value, total);
    } while (tg_step(&inner, &op->reduced, op->reduced.depth));
    *out++ = total;
  } while (tg_step(&outer, &op->kept, op->kept.depth));
}

#endif
