/* The fixed-point functions that normalise a row, beyond the int8 softmax in rounding.h.
 * Valid as C99, C++ and OpenCL C. */
#ifndef TEGULA_EMBEDDED_ROW_FUNCTIONS_H
#define TEGULA_EMBEDDED_ROW_FUNCTIONS_H

#include "embedded/rounding.h"

typedef struct {
  int32_t fraction, exponent;
} tg_multiplier;

/* 1 / sqrt(x), by five Newton-Raphson steps in Q3.28. */
static inline tg_multiplier tg_inverse_square_root(int32_t x) {
  tg_multiplier result = {TG_INT32_MAX, 0};
  if (x <= 1) return result;
  result.exponent = -11;
  for (; x >= 1 << 29; x /= 4) --result.exponent;
  for (; x < 1 << 27; x *= 4) ++result.exponent;
  const int32_t half = tg_divide_by_power_of_two(x >> 1, 1);
  int32_t root = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int32_t cube =
        tg_saturating_shift_left(tg_multiply_q31(tg_multiply_q31(root, root), root), 6);
    root =
        tg_saturating_shift_left(tg_multiply_q31(3 << 27, root) - tg_multiply_q31(half, cube), 3);
  }
  result.fraction = tg_multiply_q31(root, 1518500250); /* sqrt(1/2) */
  if (result.exponent > 0) {
    result.fraction <<= result.exponent;
    result.exponent = 0;
  }
  return result;
}

/* ln(x) in Q5.26 for x >= 1 in Q12.19. x is split into a power of sqrt(2) and a rest near 2^-1/4,
 * whose logarithm is a rational function. */
static inline int32_t tg_logarithm(int32_t x) {
  const int32_t root_half = 1518500250;
  const int32_t centre = 1805811301; /* 2^-1/4 */
  const int32_t unit = 1 << 25;      /* Of the power, in Q6.25. */
  const int32_t zeros = tg_leading_zeros((uint32_t)x);
  const int32_t other_zeros = tg_leading_zeros((uint32_t)tg_multiply_q31(x, root_half)) - 1;
  const int32_t one_rest = tg_saturating_shift_left(
      tg_multiply_q31(tg_saturating_shift_left(x, zeros - 1), root_half), 1);
  const int32_t other_rest = tg_saturating_shift_left(x, other_zeros);
  const int32_t one_power = (12 - zeros) * unit + unit / 4;
  const int32_t other_power = (12 - other_zeros) * unit - unit / 4;
  const int32_t rest = one_rest < other_rest ? one_rest : other_rest;
  const int32_t power = one_power > other_power ? one_power : other_power;

  const int32_t mean = (int32_t)(((int64_t)rest + centre + 1) / 2);
  const int32_t step = 2 * (rest - centre);
  const int32_t square = tg_multiply_q31(step, step);
  const int32_t above =
      tg_multiply_q31(step, rest) + tg_multiply_q31(tg_multiply_q31(step, square), 117049297);
  const int32_t below =
      tg_multiply_q31(mean, 1057819769 + step + tg_multiply_q31(127690142, square)) +
      tg_multiply_q31(638450708, step);
  const int32_t inverse = tg_reciprocal_of_normal((uint32_t)below + 0x80000000U);
  return tg_saturating_shift_left(tg_multiply_q31(power, 1488522236) + /* ln(2) */
                                      tg_multiply_q31(tg_divide_by_power_of_two(above, 6), inverse),
                                  1);
}

/* A table of 513 points spans int16; `x` is clamped to that. */
#define TG_CURVE_POINTS 513
static inline int32_t tg_interpolate(const int16_t* curve, int32_t x) {
  const int32_t at = tg_clamp(x, -32768, 32767) + 32768;
  const int32_t base = curve[at >> 7];
  return (int16_t)(base + (((int16_t)(curve[(at >> 7) + 1] - base) * (at & 127) + 64) >> 7));
}

#endif
