/* Operations on two tensors. The loops step through the inputs, and the output is dense. */
#ifndef TEGULA_EMBEDDED_KERNELS_BROADCAST_H
#define TEGULA_EMBEDDED_KERNELS_BROADCAST_H

#include "embedded/kernels/arithmetic.h"
#include "embedded/kernels/loops.h"
#include "embedded/kernels/simd/select.h"

typedef struct {
  tg_binary arithmetic;
  int32_t count;
} tg_row_pair;

typedef struct {
  int32_t count, low, high;
} tg_int32_sum;

typedef struct {
  tg_loops loops;
  tg_binary arithmetic;
  int32_t input_type, output_type;
} tg_quantized_pairs;

typedef struct {
  int64_t low, high;
  tg_loops loops;
  int32_t kind, input_type;
} tg_integer_pairs;

typedef struct {
  tg_loops loops;
  int32_t kind;
  tg_float_range range;
} tg_float_pairs;

typedef struct {
  int32_t count, type;
} tg_divisors;

TG_KERNEL int tg_has_zero(const tg_divisors* op, const void* divisors) {
  for (int32_t i = 0; i < op->count; ++i) {
    if (tg_load(divisors, op->type, i) == 0) return 1;
  }
  return 0;
}

/* For tensors of one shape. A store through `out` could change `op`, were it not copied. */
#define TG_ROW_PAIR(name, kind, in_type, out_type)                                      \
  TG_KERNEL void name(const tg_row_pair* op, const void* a, const void* b, void* out) { \
    const tg_binary own = op->arithmetic;                                               \
    tg_combine_rows(&own, kind, a, b, in_type, out, out_type, op->count);               \
  }

TG_ROW_PAIR(tg_add_int8, TG_BINARY_ADD, TG_MCU_INT8, TG_MCU_INT8)
TG_ROW_PAIR(tg_add_int16, TG_BINARY_ADD, TG_MCU_INT16, TG_MCU_INT16)
TG_ROW_PAIR(tg_multiply_int8, TG_BINARY_MULTIPLY, TG_MCU_INT8, TG_MCU_INT8)
TG_ROW_PAIR(tg_multiply_int16, TG_BINARY_MULTIPLY, TG_MCU_INT16, TG_MCU_INT16)
TG_ROW_PAIR(tg_multiply_int16_to_int8, TG_BINARY_MULTIPLY, TG_MCU_INT16, TG_MCU_INT8)

TG_KERNEL void tg_add_int32(const tg_int32_sum* op, const tg_any_int32* a, const tg_any_int32* b,
                            tg_any_int32* out) {
  const int32_t low = op->low, high = op->high;
  for (const tg_any_int32* const end = a + op->count; a != end;)
    *out++ = tg_clamp_rarely(tg_wrapping_add(*a++, *b++), low, high);
}

TG_KERNEL void tg_combine_quantized(const tg_quantized_pairs* op, const void* a, const void* b,
                                    void* out) {
  tg_walk walk;
  int32_t at = 0;
  tg_begin_walk(&walk, &op->loops);
  do {
    tg_store(out, op->output_type, at++,
             tg_binary_apply(&op->arithmetic, op->arithmetic.kind,
                             tg_load_narrow(a, op->input_type, walk.at[0]),
                             tg_load_narrow(b, op->input_type, walk.at[1])));
  } while (tg_step(&walk, &op->loops, op->loops.depth));
}

TG_KERNEL void tg_combine_integers(const tg_integer_pairs* op, const void* a, const void* b,
                                   void* out) {
  const int32_t type = op->input_type;
  const int32_t output_type = tg_binary_compares(op->kind) ? (int32_t)TG_MCU_BOOL : type;
  tg_walk walk;
  int32_t at = 0;
  tg_begin_walk(&walk, &op->loops);
  do {
    /* The result wraps to the inputs' type before it is clamped. */
    int64_t result = 0;
    tg_store(
        &result, type == TG_MCU_BOOL ? (int32_t)TG_MCU_UINT8 : type, 0,
        tg_integer_result(op->kind, tg_load(a, type, walk.at[0]), tg_load(b, type, walk.at[1])));
    result = tg_load(&result, type, 0);
    result = result < op->low ? op->low : result;
    tg_store(out, output_type, at++, result > op->high ? op->high : result);
  } while (tg_step(&walk, &op->loops, op->loops.depth));
}

static inline void tg_combine_floats_with(float (*function)(int32_t, float, float),
                                          const tg_float_pairs* op, const float* a, const float* b,
                                          void* out) {
  tg_walk walk;
  int32_t at = 0;
  tg_begin_walk(&walk, &op->loops);
  do {
    const float result =
        tg_clamp_float(function(op->kind, a[walk.at[0]], b[walk.at[1]]), op->range);
    if (tg_binary_compares(op->kind)) {
      ((uint8_t*)out)[at++] = result != 0;
    } else {
      ((float*)out)[at++] = result;
    }
  } while (tg_step(&walk, &op->loops, op->loops.depth));
}

TG_KERNEL void tg_combine_floats(const tg_float_pairs* op, const float* a, const float* b,
                                 void* out) {
  tg_combine_floats_with(tg_float_result, op, a, b, out);
}

TG_KERNEL void tg_choose_floats(const tg_float_pairs* op, const float* a, const float* b,
                                void* out) {
  tg_combine_floats_with(tg_compared_result, op, a, b, out);
}

TG_KERNEL void tg_combine_floats_wide(const tg_float_pairs* op, const float* a, const float* b,
                                      void* out) {
  tg_combine_floats_with(tg_wide_result, op, a, b, out);
}

#endif
