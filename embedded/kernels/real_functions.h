/* Elementary functions of floats, with no C library. They compute in double, so a result nearly
 * always rounds to the same float as a desktop library's, and otherwise to its neighbour. */
#ifndef TEGULA_EMBEDDED_KERNELS_REAL_FUNCTIONS_H
#define TEGULA_EMBEDDED_KERNELS_REAL_FUNCTIONS_H

#include "embedded/rounding.h"

#define TG_PI 3.14159265358979323846
#define TG_LN_2 0.69314718055994530942
#define TG_INFINITY tg_float_of(0x7F800000)
#define TG_NAN tg_float_of(0x7FC00000)

typedef union {
  double value;
  uint64_t bits;
} tg_double;

static inline int tg_is_nan(double x) { return !(x <= 0) && !(x > 0); }
static inline double tg_magnitude(double x) { return x < 0 ? -x : x; }

static inline double tg_power_of_two(int32_t exponent) {
  tg_double number;
  number.bits = (uint64_t)(exponent + 1023) << 52;
  return number.value;
}

/* The binary exponent of a positive number that was converted from a float. */
static inline int32_t tg_exponent_of(double x) {
  tg_double number;
  number.value = x;
  return (int32_t)(number.bits >> 52) - 1023;
}

static inline double tg_floor(double x) {
  if (!(tg_magnitude(x) < 4e15) || x == 0) return x;
  const double whole = (double)(int64_t)x;
  return whole > x ? whole - 1 : whole;
}

/* exp(x) - 1 for x within 0.35 of 0. */
static inline double tg_exp_series(double x) {
  static const double inverses[] = {1.0 / 12, 1.0 / 11, 1.0 / 10, 1.0 / 9, 1.0 / 8, 1.0 / 7,
                                    1.0 / 6,  1.0 / 5,  1.0 / 4,  1.0 / 3, 1.0 / 2};
  double sum = 1;
  for (int i = 0; i < 11; ++i) sum = 1 + sum * x * inverses[i];
  return sum * x;
}

static inline double tg_exp(double x) {
  if (!(x > -700)) return x < 0 ? 0 : x;
  if (x > 700) return TG_INFINITY;
  const int32_t twos = (int32_t)(x * (1 / TG_LN_2) + (x < 0 ? -0.5 : 0.5));
  return (1 + tg_exp_series(x - twos * TG_LN_2)) * tg_power_of_two(twos);
}

static inline double tg_exp_less_one(double x) {
  return tg_magnitude(x) < 0.35 ? tg_exp_series(x) : tg_exp(x) - 1;
}

/* By the series of 2 atanh((m - 1) / (m + 1)), for a mantissa m near 1. */
static inline double tg_log(double x) {
  if (!(x > 0)) return x == 0 ? -TG_INFINITY : TG_NAN;
  if (x > 1e300) return x;
  const int32_t twos = tg_exponent_of(x * 1.4142);
  const double mantissa = x * tg_power_of_two(-twos);
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int n = 19; n > 0; n -= 2) sum = sum * ratio * ratio + 1.0 / n;
  return 2 * ratio * sum + twos * TG_LN_2;
}

static inline double tg_sqrt(double x) {
  if (!(x > 0) || x > 1e300) return x < 0 ? TG_NAN : x;
  double root = tg_power_of_two(tg_exponent_of(x) / 2);
  for (int step = 0; step < 6; ++step) root = 0.5 * (root + x / root);
  return root;
}

/* As C's fmod. Every subtraction is exact. */
static inline double tg_remainder(double a, double b) {
  double rest = tg_magnitude(a);
  const double divisor = tg_magnitude(b);
  if (!(rest < 1e300) || !(divisor > 0)) return TG_NAN;
  if (rest < divisor) return a;
  for (int32_t twos = tg_exponent_of(rest) - tg_exponent_of(divisor); twos >= 0; --twos) {
    const double multiple = divisor * tg_power_of_two(twos);
    if (rest >= multiple) rest -= multiple;
  }
  return a < 0 ? -rest : rest;
}

/* Reduces an angle, converted from a float, modulo 2 pi. From 2^23 on, the angle is an integer
 * times a power of two, so the leading bits of 1 / (2 pi) only contribute whole turns and are
 * skipped. */
static inline double tg_within_turn(double x) {
  static const uint32_t turns_per_radian[] = {0x28BE60DB, 0x9391054A, 0x7F09D5F4,
                                              0x7D4D3770, 0x36D8A566, 0x4F10E410};
  const double size = tg_magnitude(x);
  if (!(size >= 0x1p23 && size < 1e300)) return tg_remainder(x, 2 * TG_PI);
  const int32_t twos = tg_exponent_of(size) - 23;
  const uint32_t* words = turns_per_radian + twos / 32;
  const uint64_t bits =
      ((uint64_t)words[0] << 32 | words[1]) << twos % 32 | (uint64_t)words[2] << twos % 32 >> 32;
  const uint64_t part_of_turn = (uint64_t)(size * tg_power_of_two(-twos)) * bits;
  return (double)part_of_turn * 0x1p-63 * (x < 0 ? -TG_PI : TG_PI);
}

/* The series whose first term is x^power: 1 gives the sine, and 0 the cosine. */
static inline double tg_wave(double x, int power) {
  double angle = tg_within_turn(x);
  if (tg_magnitude(angle) > TG_PI) angle -= angle < 0 ? -2 * TG_PI : 2 * TG_PI;
  double sum = 1;
  for (int n = 28 + power; n > 1; n -= 2) sum = 1 - sum * angle * angle / (n * (n - 1));
  return power == 1 ? sum * angle : sum;
}

static inline double tg_tanh(double x) {
  const double less_one = tg_exp_less_one(-2 * tg_magnitude(x));
  return (x < 0 ? less_one : -less_one) / (2 + less_one);
}

/* Euler's series, whose terms at least halve for x up to 1. */
static inline double tg_atan(double x) {
  const int is_steep = tg_magnitude(x) > 1;
  const double slope = is_steep ? 1 / x : x;
  const double ratio = slope * slope / (1 + slope * slope);
  double sum = 1;
  for (int n = 45; n > 0; --n) sum = 1 + sum * ratio * (2 * n) / (2 * n + 1);
  const double angle = sum * slope / (1 + slope * slope);
  if (!is_steep) return angle;
  return (x < 0 ? -TG_PI : TG_PI) / 2 - angle;
}

/* Near 0, erf is a series of positive terms. Further out, its complement is a continued fraction.
 */
#define TG_ERF_SERIES_END 2.5

static inline double tg_bell(double x) { return 0.56418958354775628695 * tg_exp(-x * x); }

static inline double tg_erf_series(double x) {
  double sum = 1;
  for (int n = 40; n > 0; --n) sum = 1 + sum * 2 * x * x / (2 * n + 1);
  return 2 * tg_bell(x) * x * sum;
}

static inline double tg_erfc(double x) {
  const double far = tg_magnitude(x);
  if (far < TG_ERF_SERIES_END) return 1 - tg_erf_series(x);
  double fraction = far;
  for (int n = 40; n > 0; --n) fraction = far + 0.5 * n / fraction;
  return x < 0 ? 2 - tg_bell(x) / fraction : tg_bell(x) / fraction;
}

static inline double tg_erf(double x) {
  return tg_magnitude(x) < TG_ERF_SERIES_END ? tg_erf_series(x) : 1 - tg_erfc(x);
}

static inline double tg_power(double a, double b) {
  const double base = tg_magnitude(a);
  if (b == 0 || a == 1) return 1;
  if (tg_floor(b) != b) return a < 0 && base < 1e300 ? TG_NAN : tg_exp(b * tg_log(base));
  const double power = base == 1 ? 1 : tg_exp(b * tg_log(base));
  const int is_negative = a < 0 || (a == 0 && 1 / a < 0);
  return is_negative && tg_floor(b / 2) != b / 2 ? -power : power;
}

#endif
