/* The functions that normalise a row, beyond the int8 softmax in rounding.h.
 * Valid as C99, C++ and OpenCL C. */
#ifndef TEGULA_EMBEDDED_ROW_FUNCTIONS_H
#define TEGULA_EMBEDDED_ROW_FUNCTIONS_H

#include "embedded/float_rules.h"

#ifdef __OPENCL_VERSION__
#define TG_GLOBAL global
#else
#define TG_GLOBAL
#endif

typedef struct {
  int32_t fraction, exponent;
} tg_multiplier;

/* 1 / sqrt(x), by five Newton-Raphson steps in Q3.28. */
static inline tg_multiplier tg_inverse_square_root(int32_t x) {
  tg_multiplier result = {TG_INT32_MAX, 0};
  if (x <= 1) return result;
  result.exponent = -11;
  for (; x >= TG_BIT(29); x /= 4) --result.exponent;
  for (; x < TG_BIT(27); x *= 4) ++result.exponent;
  const int32_t halved = tg_divide_by_power_of_two(x >> 1, 1);
  int32_t root = TG_BIT(28);
  for (int step = 0; step < 5; ++step) {
    const int32_t cube =
        tg_saturating_shift_left(tg_multiply_q31(tg_multiply_q31(root, root), root), 6);
    root = tg_saturating_shift_left(
        tg_multiply_q31(3 * TG_BIT(27), root) - tg_multiply_q31(halved, cube), 3);
  }
  result.fraction = tg_multiply_q31(root, 1518500250); /* sqrt(1/2) */
  if (result.exponent > 0) {
    result.fraction <<= result.exponent;
    result.exponent = 0;
  }
  return result;
}

/* ln(x) in Q5.26 for x >= 1 in Q12.19. x is split into a power of sqrt(2) and a factor near 2^-1/4,
 * whose logarithm is approximated by a rational function. */
static inline int32_t tg_logarithm(int32_t x) {
  const int32_t root_half = 1518500250;
  const int32_t centre = 1805811301; /* 2^-1/4 */
  const int32_t unit = TG_BIT(25);   /* Of the power, in Q6.25. */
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
static inline int32_t tg_interpolate(TG_GLOBAL const int16_t* curve, int32_t x) {
  const int32_t at = tg_clamp(x, -32768, 32767) + 32768;
  const int32_t base = curve[at >> 7];
  return (int16_t)(base + (((int16_t)(curve[(at >> 7) + 1] - base) * (at & 127) + 64) >> 7));
}

/* What the log-softmax of each int8 value in a row depends on. */
typedef struct {
  int32_t log_sum;
  /* At or below this difference from the row's maximum, the result would overflow Q5.26. */
  int32_t too_low;
} tg_log_row;

static inline tg_log_row tg_log_row_of(int32_t denominator, tg_multiplier to_real,
                                       tg_multiplier to_steps) {
  tg_log_row row;
  row.log_sum = tg_logarithm(denominator);
  row.too_low = tg_clamp(tg_rescale(tg_wrapping_add(row.log_sum, -TG_INT32_MAX - 1),
                                    to_steps.fraction, to_steps.exponent),
                         -((31 * TG_BIT(26)) >> to_real.exponent) - 1, TG_INT32_MAX);
  return row;
}

/* `below` is the value minus the row's maximum. */
static inline int32_t tg_log_softmax_output(int32_t below, tg_log_row row, tg_multiplier to_real) {
  const int32_t real = tg_rescale(below, to_real.fraction, to_real.exponent);
  const int32_t steps = tg_divide_by_power_of_two(tg_wrapping_add(real, -row.log_sum), 22);
  return below > row.too_low ? tg_clamp(steps + 127, -128, 127) : -128;
}

/* `below` is the value minus the row's maximum. */
static inline int32_t tg_int16_numerator(tg_multiplier to_curve, TG_GLOBAL const int16_t* exp_curve,
                                         int32_t below) {
  return tg_interpolate(
      exp_curve, tg_wrapping_add(tg_rescale(below, to_curve.fraction, to_curve.exponent), 32767));
}

/* The sum is scaled into [1, 2), the range over which `inverse_curve` holds the reciprocal. */
static inline tg_reciprocal tg_int16_reciprocal(TG_GLOBAL const int16_t* inverse_curve,
                                                uint32_t sum) {
  tg_reciprocal result;
  result.leading_zeros = tg_clamp(tg_leading_zeros(sum), 1, 30);
  const int32_t scaled =
      (int32_t)((((int64_t)sum << (result.leading_zeros - 1)) + TG_BIT(13)) >> 14);
  result.fraction = tg_interpolate(inverse_curve, scaled - 3 * TG_BIT(15));
  return result;
}

static inline int32_t tg_int16_share(int32_t numerator, tg_reciprocal sum) {
  const int64_t product = (int64_t)numerator * sum.fraction + TG_BIT(30 - sum.leading_zeros);
  return tg_clamp((int32_t)(product >> (31 - sum.leading_zeros)), 0, 32767);
}

static inline void tg_softmax_row_int16(tg_multiplier to_curve, TG_GLOBAL const int16_t* exp_curve,
                                        TG_GLOBAL const int16_t* inverse_curve,
                                        TG_GLOBAL const int16_t* in, TG_GLOBAL int16_t* out,
                                        int32_t count) {
  int32_t top = in[0];
  for (int32_t i = 1; i < count; ++i) top = in[i] > top ? in[i] : top;
  uint32_t sum = 0;
  for (int32_t i = 0; i < count; ++i) {
    out[i] = (int16_t)tg_int16_numerator(to_curve, exp_curve, in[i] - top);
    sum += (uint32_t)out[i];
  }
  const tg_reciprocal inverse = tg_int16_reciprocal(inverse_curve, sum);
  for (int32_t i = 0; i < count; ++i) out[i] = (int16_t)tg_int16_share(out[i], inverse);
}

/* Scales a row to an L2 norm of 1, with an output scale of 1/128. The factor of 128 is applied to
 * the values if `shifts_first`, and otherwise to the multiplier. */
static inline void tg_normalize_row(int32_t zero_point, int32_t shifts_first,
                                    TG_GLOBAL const int8_t* in, TG_GLOBAL int8_t* out,
                                    int32_t count) {
  const int32_t early_bits = shifts_first ? 7 : 0;
  int32_t squares = 0;
  for (int32_t i = 0; i < count; ++i) {
    squares = tg_wrapping_add(squares, (in[i] - zero_point) * (in[i] - zero_point));
  }
  const tg_multiplier scale = tg_inverse_square_root(squares);
  for (int32_t i = 0; i < count; ++i) {
    out[i] = (int8_t)tg_requantize((in[i] - zero_point) * TG_BIT(early_bits), scale.fraction,
                                   scale.exponent + 7 - early_bits, 0, -128, 127);
  }
}

#if !defined(__OPENCL_VERSION__) || defined(cl_khr_fp64)

/* How a hybrid layer quantizes one row of its input. */
typedef struct {
  float scale, inverse;
  int32_t zero_point, low;
} tg_row_scale;

static inline tg_row_scale tg_row_scale_of(int32_t is_asymmetric, TG_GLOBAL const float* row,
                                           int32_t count) {
  tg_row_scale result = {1, 1, 0, -127};
  float low = 0, high = 0;
  int is_finite = 1;
  for (int32_t i = 0; i < count; ++i) {
    is_finite &= tg_is_finite(row[i]);
    low = row[i] < low ? row[i] : low;
    high = row[i] > high ? row[i] : high;
  }
  /* No integer can represent NaN or infinity, so the scale becomes NaN, and with it every output
   * that depends on this row. */
  if (!is_finite) result.scale = tg_float_of(0x7FC00000);
  if (!is_finite || low == high) return result;
  if (!is_asymmetric) {
    const float largest = -low < high ? high : -low;
    result.scale = TG_DIVIDE(largest, 127);
    result.inverse = TG_DIVIDE(127, largest);
    return result;
  }
  const double scale = ((double)high - low) / 255;
  /* From whichever end of the range gives the smaller error. */
  const double zero =
      128 - low / scale < 127 + high / scale ? -128 - low / scale : 127 - high / scale;
  result.scale = (float)scale;
  result.inverse = TG_DIVIDE(1, result.scale);
  result.zero_point = result.low = -128;
  if (zero > -128) {
    const int32_t whole = zero < 127 ? (int32_t)zero : 127;
    result.zero_point = tg_clamp(whole + (zero - whole >= 0.5) - (zero - whole <= -0.5), -128, 127);
  }
  return result;
}

/* Writes the quantized values minus the zero point, and gives the row's scale. */
static inline float tg_quantize_row(int32_t is_asymmetric, TG_GLOBAL const float* in,
                                    TG_GLOBAL int16_t* out, int32_t count) {
  const tg_row_scale row = tg_row_scale_of(is_asymmetric, in, count);
  for (int32_t i = 0; i < count; ++i) {
    const float steps = (float)row.zero_point + in[i] * row.inverse;
    out[i] = (int16_t)(tg_quantize(steps, 1, 0, row.low, 127) - row.zero_point);
  }
  return row.scale;
}

#endif

#endif
