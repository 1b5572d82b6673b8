/* The kinds of TG_BINARY_* on values that are not quantized. Integers wrap, and tg_has_zero
 * checks their divisors beforehand. A comparison gives 0 or 1. */
#ifndef TEGULA_EMBEDDED_KERNELS_ARITHMETIC_H
#define TEGULA_EMBEDDED_KERNELS_ARITHMETIC_H

#include "embedded/binary.h"
#include "embedded/kernels/real_functions.h"

static inline int64_t tg_integer_power(int64_t a, int64_t b) {
  uint64_t power = b >= 0 || a == 1 || a == -1;
  for (uint64_t base = (uint64_t)a, rest = (uint64_t)b; rest != 0; rest >>= 1, base *= base) {
    if (rest & 1) power *= base;
  }
  return (int64_t)power;
}

static inline int64_t tg_integer_quotient(int32_t kind, int64_t a, int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return kind == TG_BINARY_FLOOR_MODULO ? 0 : (int64_t)(0 - (uint64_t)a);
  const int rounds_up = a % b != 0 && (a < 0) != (b < 0);
  if (kind == TG_BINARY_FLOOR_MODULO) return rounds_up ? a % b + b : a % b;
  return a / b - (kind == TG_BINARY_FLOOR_DIVIDE && rounds_up);
}

static inline int64_t tg_integer_result(int32_t kind, int64_t a, int64_t b) {
  const uint64_t x = (uint64_t)a, y = (uint64_t)b;
  if (kind == TG_BINARY_ADD) return (int64_t)(x + y);
  if (kind == TG_BINARY_SUBTRACT) return (int64_t)(x - y);
  if (kind == TG_BINARY_MULTIPLY) return (int64_t)(x * y);
  if (kind == TG_BINARY_SQUARED_DIFFERENCE) return (int64_t)((x - y) * (x - y));
  if (kind == TG_BINARY_PRELU) return a >= 0 ? a : (int64_t)(x * y);
  if (kind == TG_BINARY_MAXIMUM) return a > b ? a : b;
  if (kind == TG_BINARY_MINIMUM) return a < b ? a : b;
  if (kind == TG_BINARY_POWER) return tg_integer_power(a, b);
  if (kind == TG_BINARY_EQUAL || kind == TG_BINARY_NOT_EQUAL) {
    return (a == b) == (kind == TG_BINARY_EQUAL);
  }
  if (kind == TG_BINARY_LESS) return a < b;
  return kind == TG_BINARY_LESS_EQUAL ? a <= b : tg_integer_quotient(kind, a, b);
}

static inline int tg_is_nan_float(float x) { return (tg_bits_of(x) & TG_INT32_MAX) > 0x7F800000; }

/* A maximum or a minimum that drops a NaN in `a`. */
static inline float tg_compared_result(int32_t kind, float a, float b) {
  return (kind == TG_BINARY_MAXIMUM ? a > b : a < b) ? a : b;
}

/* For every kind but the three of tg_wide_result. */
static inline float tg_float_result(int32_t kind, float a, float b) {
  if (kind == TG_BINARY_ADD) return a + b;
  if (kind == TG_BINARY_MULTIPLY) return a * b;
  if (kind == TG_BINARY_SUBTRACT) return a - b;
  if (kind == TG_BINARY_DIVIDE) return a / b;
  if (kind == TG_BINARY_SQUARED_DIFFERENCE) return (a - b) * (a - b);
  if (kind == TG_BINARY_PRELU) return a < 0 ? a * b : a;
  if (kind == TG_BINARY_MAXIMUM) return a <= b || tg_is_nan_float(b) ? b : a;
  if (kind == TG_BINARY_MINIMUM) return a >= b || tg_is_nan_float(b) ? b : a;
  if (kind == TG_BINARY_LESS) return (float)(a < b);
  if (kind == TG_BINARY_LESS_EQUAL) return (float)(a <= b);
  return (float)((a == b) == (kind == TG_BINARY_EQUAL));
}

/* Power, floor division and floor modulo, which need doubles. */
static inline float tg_wide_result(int32_t kind, float a, float b) {
  if (kind == TG_BINARY_POWER) return (float)tg_power(a, b);
  if (kind == TG_BINARY_FLOOR_DIVIDE) return (float)tg_floor((double)a / b);
  const float rest = (float)tg_remainder(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

#endif
