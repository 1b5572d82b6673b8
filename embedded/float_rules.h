/* Rules on floats that every backend follows to the bit. Valid as C99, C++ and OpenCL C. */
#ifndef TEGULA_EMBEDDED_FLOAT_RULES_H
#define TEGULA_EMBEDDED_FLOAT_RULES_H

#include "embedded/rounding.h"

static inline int tg_is_finite(float x) { return (tg_bits_of(x) & 0x7F800000) != 0x7F800000; }

/* Up to this many floats are added one after another, as TensorFlow Lite adds them. A longer sum
 * would lose accuracy, since each rounding error grows with the total. */
#define TG_SHORT_SUM 4096
/* A longer sum is taken in runs of this many, and the runs are added by Kahan's method. */
#define TG_SUM_RUN 32

/* Adds a run to a total. `excess` is how far rounding has left the total above the true sum. */
static inline void tg_carry_run(float* total, float* excess, float run) {
  const float term = run - *excess;
  const float next = *total + term;
  const float error = (next - *total) - term;
  *excess = tg_is_finite(error) ? error : 0;
  *total = next;
}

typedef struct {
  float total, excess, run;
  int32_t left_in_run;
} tg_float_sum;

static inline tg_float_sum tg_begin_sum(int64_t count) {
  tg_float_sum sum = {0, 0, 0, TG_SUM_RUN};
  if (count <= TG_SHORT_SUM) sum.left_in_run = TG_SHORT_SUM + 1;
  return sum;
}

static inline void tg_add_to_sum(tg_float_sum* sum, float value) {
  sum->run += value;
  if (--sum->left_in_run > 0) return;
  tg_carry_run(&sum->total, &sum->excess, sum->run);
  sum->run = 0;
  sum->left_in_run = TG_SUM_RUN;
}

static inline float tg_end_sum(tg_float_sum sum) { return sum.total + (sum.run - sum.excess); }

/* What a cast of a float to an integer gives where the float is too low, too high or NaN. */
typedef struct {
  int64_t low, high, of_nan;
} tg_cast_limits;

static inline int64_t tg_cast_float(float x, tg_cast_limits limits) {
  if (x >= 0x1p63F) return limits.high;
  if (!(x > -0x1p63F)) return x < 0 ? limits.low : limits.of_nan;
  const int64_t whole = (int64_t)x;
  if (whole < limits.low) return limits.low;
  return whole > limits.high ? limits.high : whole;
}

/* Rounds away the lowest `count` bits, to nearest with ties to even. */
static inline uint32_t tg_round_off_bits(uint32_t bits, int32_t count) {
  return (bits + ((uint32_t)1 << (count - 1)) - 1U + (bits >> count & 1U)) >> count << count;
}

static inline float tg_round_to_bfloat16(float x) {
  return tg_is_finite(x) ? tg_float_of((int32_t)tg_round_off_bits((uint32_t)tg_bits_of(x), 16)) : x;
}

static inline float tg_round_to_float16(float x) {
  if (!tg_is_finite(x)) return x;
  const int32_t magnitude = tg_bits_of(x) & TG_INT32_MAX;
  const float size = tg_float_of(magnitude);
  int32_t rounded = (int32_t)tg_round_off_bits((uint32_t)magnitude, 13);
  if (size >= 65520.0F) rounded = 0x7F800000;
  /* Below the least normal float16, its values are the multiples of 2^-24. */
  if (size < 0x1p-14F) rounded = tg_bits_of((float)tg_round_to_even(size * 0x1p24F) * 0x1p-24F);
  return tg_float_of(rounded | (tg_bits_of(x) ^ magnitude));
}

#endif
