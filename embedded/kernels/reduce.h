/* Reductions over any axes. */
#ifndef TEGULA_EMBEDDED_KERNELS_REDUCE_H
#define TEGULA_EMBEDDED_KERNELS_REDUCE_H

#include "embedded/kernels/arithmetic.h"
#include "embedded/kernels/loops.h"

/* Both sets of loops step through the input. */
typedef struct {
  tg_loops kept, reduced;
  int32_t kind;    /* The TG_BINARY_* that takes in one more value. */
  int32_t divisor; /* Of a mean, and otherwise 1. */
  int32_t type;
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
    tg_store(out, op->output.type, at++,
             tg_output_of(&op->output, sum, op->fraction, op->exponent));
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

TG_KERNEL void tg_reduce_floats(const tg_reduction* op, const float* in, float* out) {
  tg_walk outer, inner;
  tg_begin_walk(&outer, &op->kept);
  tg_begin_walk(&inner, &op->reduced);
  do {
    float total = in[outer.at[0]];
    while (tg_step(&inner, &op->reduced, op->reduced.depth)) {
      total = tg_float_result(op->kind, total, in[outer.at[0] + inner.at[0]]);
    }
    *out++ = total / (float)op->divisor;
  } while (tg_step(&outer, &op->kept, op->kept.depth));
}

#endif
