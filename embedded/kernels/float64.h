/* The operations on doubles that are exact or correctly rounded. int64 tensors hold their bits. */
#ifndef TEGULA_EMBEDDED_KERNELS_FLOAT64_H
#define TEGULA_EMBEDDED_KERNELS_FLOAT64_H

#include "embedded/binary.h"
#include "embedded/kernels/elements.h"

typedef double TG_MAY_ALIAS tg_any_double;

enum { TG_FLOAT64_ABS, TG_FLOAT64_FLOOR, TG_FLOAT64_CEIL, TG_FLOAT64_ROUND, TG_FLOAT64_SIGN };

typedef struct {
  int32_t count;
  /* A TG_FLOAT64_* or TG_BINARY_*; for a conversion, the type that is not float64. */
  int32_t kind;
  int32_t steps[2]; /* Of two inputs: 1, or 0 for a single element. */
} tg_float64;

static inline double tg_float64_at(const void* array, int32_t i) {
  return ((const tg_any_double*)array)[i];
}

TG_KERNEL void tg_float64_widen(const tg_float64* op, const void* in, void* out) {
  for (int32_t i = 0; i < op->count; ++i) {
    ((tg_any_double*)out)[i] = op->kind == TG_MCU_INT64 ? (double)((const tg_any_int64*)in)[i]
                                                        : (double)((const float*)in)[i];
  }
}

static inline int64_t tg_float64_whole(double x) {
  if (x >= 0x1p63) return INT64_MAX;
  if (x < -0x1p63) return INT64_MIN;
  return x < 0x1p63 ? (int64_t)x : 0;
}

TG_KERNEL void tg_float64_narrow(const tg_float64* op, const void* in, void* out) {
  for (int32_t i = 0; i < op->count; ++i) {
    if (op->kind == TG_MCU_INT64) {
      ((tg_any_int64*)out)[i] = tg_float64_whole(tg_float64_at(in, i));
    } else {
      ((float*)out)[i] = (float)tg_float64_at(in, i);
    }
  }
}

/* Doubles from 2^52 up are integers, so adding 2^52 and subtracting it rounds to an integer. */
static inline double tg_float64_of_one(int32_t kind, double x) {
  const double size = x < 0 ? -x : x + 0;
  if (kind == TG_FLOAT64_ABS) return size;
  if (kind == TG_FLOAT64_SIGN) return x > 0 ? 1 : x < 0 ? -1 : x;
  if (!(size < 0x1p52) || x == 0) return x;
  const double nearest = ((size + 0x1p52) - 0x1p52) * (x < 0 ? -1 : 1);
  if (kind == TG_FLOAT64_FLOOR && nearest > x) return nearest - 1;
  return kind == TG_FLOAT64_CEIL && nearest < x ? nearest + 1 : nearest;
}

TG_KERNEL void tg_float64_unary(const tg_float64* op, const void* in, void* out) {
  for (int32_t i = 0; i < op->count; ++i)
    ((tg_any_double*)out)[i] = tg_float64_of_one(op->kind, tg_float64_at(in, i));
}

/* A comparison gives 0 or 1. A maximum or minimum with a NaN falls through to the sum, which is
 * NaN. */
static inline double tg_float64_of_two(int32_t kind, double a, double b) {
  if (kind == TG_BINARY_SUBTRACT) return a - b;
  if (kind == TG_BINARY_MULTIPLY) return a * b;
  if (kind == TG_BINARY_DIVIDE) return a / b;
  if (kind == TG_BINARY_PRELU) return a < 0 ? a * b : a;
  if (kind == TG_BINARY_MAXIMUM && (a >= b || a < b)) return a > b ? a : b;
  if (kind == TG_BINARY_MINIMUM && (a >= b || a < b)) return a < b ? a : b;
  if (kind == TG_BINARY_EQUAL) return a == b;
  if (kind == TG_BINARY_NOT_EQUAL) return a != b;
  if (kind == TG_BINARY_LESS) return a < b;
  return kind == TG_BINARY_LESS_EQUAL ? a <= b : a + b;
}

TG_KERNEL void tg_float64_binary(const tg_float64* op, const void* a, const void* b, void* out) {
  for (int32_t i = 0, first = 0, second = 0; i < op->count;
       ++i, first += op->steps[0], second += op->steps[1]) {
    const double result =
        tg_float64_of_two(op->kind, tg_float64_at(a, first), tg_float64_at(b, second));
    if (tg_binary_compares(op->kind)) {
      ((uint8_t*)out)[i] = result != 0;
    } else {
      ((tg_any_double*)out)[i] = result;
    }
  }
}

#endif
