/* The one definition of every integer rounding rule. Valid as C99, C++ and OpenCL C. */
#ifndef TEGULA_EMBEDDED_ROUNDING_H
#define TEGULA_EMBEDDED_ROUNDING_H

#ifdef __OPENCL_VERSION__
typedef char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#else
#include <stdint.h>
#endif

#define TG_INT32_MAX 2147483647
/* An int may have only 16 bits. */
#define TG_BIT(n) ((int32_t)1 << (n))

/* A correctly rounded float division. The OpenCL backend defines its own for devices whose `/` is
 * not correctly rounded. */
#ifndef TG_DIVIDE
#define TG_DIVIDE(a, b) ((a) / (b))
#endif

/* Sums wrap, as they do in the reference kernels and in every vector unit. */
static inline int32_t tg_wrapping_add(int32_t a, int32_t b) {
  return (int32_t)((uint32_t)a + (uint32_t)b);
}

static inline int32_t tg_clamp(int32_t x, int32_t low, int32_t high) {
  const int32_t raised = x < low ? low : x;
  return raised > high ? high : raised;
}

/* a * b / 2^31, ties up. The operands must not both be -2^31. */
static inline int32_t tg_multiply_q31(int32_t a, int32_t b) {
  return (int32_t)(((int64_t)a * b + ((int64_t)1 << 30)) >> 31);
}

/* x / 2^bits, ties away from zero, for bits up to 62. */
static inline int32_t tg_divide_by_power_of_two(int32_t x, int32_t bits) {
  const int64_t halved = ((int64_t)1 << bits) >> 1;
  return (int32_t)(x < 0 ? -((halved - x) >> bits) : (halved + x) >> bits);
}

/* x * fraction * 2^(exponent - 31), rounded twice. */
static inline int32_t tg_rescale(int32_t x, int32_t fraction, int32_t exponent) {
  const int32_t shifted = (int32_t)((uint32_t)x << (exponent > 0 ? exponent : 0));
  return tg_divide_by_power_of_two(tg_multiply_q31(shifted, fraction),
                                   exponent > 0 ? 0 : -exponent);
}

/* An accumulator to an output value. */
static inline int32_t tg_requantize(int32_t sum, int32_t fraction, int32_t exponent,
                                    int32_t zero_point, int32_t low, int32_t high) {
  return tg_clamp(tg_wrapping_add(tg_rescale(sum, fraction, exponent), zero_point), low, high);
}

/* How a sum of products is scaled. Packages and NPU programs store these numbers: append only. */
enum {
  TG_ROUND_TWICE,   /* tg_rescale, on the sum's low 32 bits. */
  TG_ROUND_ONCE,    /* Uses the fraction's top 16 bits; ties up. The exponent is below 15. */
  TG_ROUND_FLOAT64, /* Fraction and exponent are the low and high words of a double; ties away. */
  TG_ROUND_FLOAT32, /* The fraction is a float's bits; ties to even, as ONNX has it. */
  TG_ROUND_FUSED,   /* Not for sums: see tg_binary_fused. */
  TG_ROUND_RULES
};

static inline float tg_float_of(int32_t bits) {
  union {
    int32_t bits;
    float value;
  } number;
  number.bits = bits;
  return number.value;
}

static inline int32_t tg_bits_of(float value) {
  union {
    int32_t bits;
    float value;
  } number;
  number.value = value;
  return number.bits;
}

/* Saturates at -2^30 and 2^30. NaN gives -2^30. */
static inline int32_t tg_round_to_even(float real) {
  if (!(real > -1073741824.0F)) return -TG_BIT(30);
  if (real > 1073741824.0F) return TG_BIT(30);
  const int32_t whole = (int32_t)real;
  const float rest = real - (float)whole;
  if (whole & 1) return whole + (rest >= 0.5F) - (rest <= -0.5F);
  return whole + (rest > 0.5F) - (rest < -0.5F);
}

static inline int32_t tg_top_of_fraction(int32_t fraction) {
  return fraction < 0x7FFF0000 ? (fraction + TG_BIT(15)) >> 16 : 0x7FFF;
}

static inline int32_t tg_scale_sum(int32_t rule, int64_t sum, int32_t fraction, int32_t exponent) {
  if (rule == TG_ROUND_ONCE) {
    const int64_t top = tg_top_of_fraction(fraction);
    const uint64_t product = (uint64_t)sum * (uint64_t)top + ((uint64_t)1 << (14 - exponent));
    return (int32_t)((int64_t)product >> (15 - exponent));
  }
  if (rule == TG_ROUND_FLOAT32) return tg_round_to_even((float)sum * tg_float_of(fraction));
#if !defined(__OPENCL_VERSION__) || defined(cl_khr_fp64)
  if (rule == TG_ROUND_FLOAT64) {
    union {
      uint64_t bits;
      double value;
    } scale;
    scale.bits = (uint64_t)(uint32_t)exponent << 32 | (uint32_t)fraction;
    const double real = (double)sum * scale.value;
    if (!(real > -1e9)) return -1000000000;
    if (real > 1e9) return 1000000000;
    const int32_t whole = (int32_t)real;
    return whole + (real - whole >= 0.5) - (real - whole <= -0.5);
  }
#endif
  return tg_rescale((int32_t)sum, fraction, exponent);
}

/* As tg_scale_sum, for the total of a reduction, except that a total beyond 32 bits does not
 * wrap. */
static inline int32_t tg_scale_total(int32_t rule, int64_t sum, int32_t fraction,
                                     int32_t exponent) {
  for (; rule == TG_ROUND_TWICE && sum != (int32_t)sum; sum /= 2, ++exponent) {
    if (exponent >= 0) return sum < 0 ? -TG_BIT(30) : TG_BIT(30);
  }
  return tg_scale_sum(rule, sum, fraction, exponent);
}

/* sum / count, ties up. This is the average of uint8 values that are stored with 128 subtracted. */
static inline int32_t tg_average_ties_up(int64_t sum, int32_t count) {
  return (int32_t)((sum + (int64_t)128 * count + count / 2) / count) - 128;
}

/* sum / count, ties away from zero. */
static inline int32_t tg_average(int64_t sum, int32_t count) {
  return (int32_t)((sum + (sum > 0 ? count / 2 : -(count / 2))) / count);
}

static inline int32_t tg_saturating_shift_left(int32_t x, int32_t bits) {
  const int64_t wide = (int64_t)x * ((int64_t)1 << bits);
  if (wide > TG_INT32_MAX) return TG_INT32_MAX;
  return wide < -TG_INT32_MAX - 1 ? -TG_INT32_MAX - 1 : (int32_t)wide;
}

/* exp(x) in Q0.31 for x <= 0 in Q5.26. x is split into a multiple of 1/4 and a remainder in [-1/4,
 * 0). A quartic around -1/8 gives the remainder's exp, and each set bit of the multiple multiplies
 * that by a constant. */
static inline int32_t tg_exp_of_negative(int32_t x) {
  const int32_t quarter = TG_BIT(24);
  const int32_t exp_of_bit[7] = {1672461947, 1302514674, 790015084, 290630308,
                                 39332535,   720401,     242};
  const int32_t exp_of_minus_eighth = 1895147668;
  const int32_t third = 715827883;
  const int32_t within_quarter = (x & (quarter - 1)) - quarter;
  const int32_t quarters = (int32_t)((uint32_t)within_quarter - (uint32_t)x);
  const int32_t d = within_quarter * 32 + TG_BIT(28);
  const int32_t d2 = tg_multiply_q31(d, d);
  const int32_t d3 = tg_multiply_q31(d2, d);
  const int32_t d4 = tg_multiply_q31(d2, d2);
  const int32_t tail = tg_divide_by_power_of_two(
      tg_multiply_q31(tg_divide_by_power_of_two(d4, 2) + d3, third) + d2, 1);
  int32_t result =
      tg_wrapping_add(exp_of_minus_eighth, tg_multiply_q31(exp_of_minus_eighth, d + tail));
  for (int bit = 0; bit < 7; ++bit) {
    if (quarters & (quarter << bit)) result = tg_multiply_q31(result, exp_of_bit[bit]);
  }
  return x == 0 ? TG_INT32_MAX : result;
}

/* The softmax numerator, in Q0.31, of a value that lies `distance` steps below its row's maximum.
 * The multiplier takes steps to Q5.26, and its exponent is not negative. */
static inline int32_t tg_softmax_numerator(int32_t distance, int32_t fraction, int32_t exponent) {
  if (distance > (((int32_t)31 << 26) >> exponent)) return 0;
  return tg_exp_of_negative(tg_rescale(-distance, fraction, exponent));
}

/* Adds a numerator to the row's Q12.19 denominator, which saturates. */
static inline int32_t tg_softmax_accumulate(int32_t denominator, int32_t numerator) {
  const int32_t term = tg_divide_by_power_of_two(numerator, 12);
  return denominator > TG_INT32_MAX - term ? TG_INT32_MAX : denominator + term;
}

static inline int32_t tg_leading_zeros(uint32_t x) {
  int32_t zeros = 0;
  for (uint32_t bit = 0x80000000U; bit > x; bit >>= 1) ++zeros;
  return zeros;
}

/* 2^31 / x in Q0.31, for x with its top bit set, by three Newton-Raphson steps in Q2.29. */
static inline int32_t tg_reciprocal_of_normal(uint32_t normal) {
  const int32_t halved = (int32_t)(normal >> 1);
  int32_t x = 1515870810 + tg_multiply_q31(halved, -1010580540); /* 48/17 - 32/17 * halved */
  for (int step = 0; step < 3; ++step) {
    const int32_t error = TG_BIT(29) - tg_multiply_q31(halved, x);
    x = tg_wrapping_add(x, tg_saturating_shift_left(tg_multiply_q31(x, error), 2));
  }
  return tg_saturating_shift_left(x, 1);
}

typedef struct {
  int32_t fraction;
  int32_t leading_zeros; /* By which the divisor was shifted. */
} tg_reciprocal;

static inline tg_reciprocal tg_reciprocal_of(int32_t divisor) {
  const uint32_t positive = divisor > 0 ? (uint32_t)divisor : 1U;
  tg_reciprocal result;
  result.leading_zeros = tg_leading_zeros(positive);
  result.fraction = tg_reciprocal_of_normal(positive << result.leading_zeros);
  return result;
}

/* A probability in steps of 2^-bits, as a signed integer of `bits` bits whose lowest value means
 * 0. */
static inline int32_t tg_softmax_output(int32_t numerator, tg_reciprocal denominator,
                                        int32_t bits) {
  const int32_t steps = tg_divide_by_power_of_two(tg_multiply_q31(denominator.fraction, numerator),
                                                  12 + 31 - bits - denominator.leading_zeros);
  return tg_clamp(steps, 0, TG_BIT(bits) - 1) - TG_BIT(bits - 1);
}

/* Real value to integer: a float32 division, then ties away from zero. NaN gives `low`. */
static inline int32_t tg_quantize(float value, float scale, int32_t zero_point, int32_t low,
                                  int32_t high) {
  const float steps = TG_DIVIDE(value, scale);
  if (!(steps > -131072.0F)) return low;
  if (steps > 131072.0F) return high;
  const int32_t whole = (int32_t)steps;
  const float rest = steps - (float)whole;
  return tg_clamp(whole + (rest >= 0.5F) - (rest <= -0.5F) + zero_point, low, high);
}

/* The same with ties to even. */
static inline int32_t tg_quantize_to_even(float value, float scale, int32_t zero_point, int32_t low,
                                          int32_t high) {
  return tg_clamp(tg_round_to_even(TG_DIVIDE(value, scale)) + zero_point, low, high);
}

static inline float tg_dequantize(int32_t value, float scale, int32_t zero_point) {
  return scale * (float)(value - zero_point);
}

#endif
