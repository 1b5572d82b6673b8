/* Operations on two quantized values of up to 16 bits. Valid as C99, C++ and OpenCL C. */
#ifndef TEGULA_EMBEDDED_BINARY_H
#define TEGULA_EMBEDDED_BINARY_H

#include "embedded/rounding.h"

/* Packages and NPU programs store these numbers: append only. */
enum {
  TG_BINARY_ADD,
  TG_BINARY_SUBTRACT,
  TG_BINARY_MULTIPLY,
  TG_BINARY_DIVIDE,
  TG_BINARY_SQUARED_DIFFERENCE,
  TG_BINARY_PRELU,
  TG_BINARY_MAXIMUM,
  TG_BINARY_MINIMUM,
  TG_BINARY_FLOOR_DIVIDE,
  TG_BINARY_FLOOR_MODULO,
  TG_BINARY_POWER, /* Has no quantized form. */
  TG_BINARY_EQUAL,
  TG_BINARY_NOT_EQUAL,
  TG_BINARY_LESS,
  TG_BINARY_LESS_EQUAL,
  TG_BINARY_KINDS
};

static inline int tg_binary_compares(int32_t kind) {
  return kind == TG_BINARY_EQUAL || kind == TG_BINARY_NOT_EQUAL || kind == TG_BINARY_LESS ||
         kind == TG_BINARY_LESS_EQUAL;
}

#define TG_MAX_HEADROOM_BITS 20

/* Each array has one entry for each of the two inputs, and then one for the output. */
typedef struct {
  int32_t kind;
  int16_t headroom_bits;
  /* TG_ROUND_TWICE, TG_ROUND_FUSED or TG_ROUND_FLOAT32. With the last, `fractions` holds the bits
   * of each tensor's float scale. */
  int16_t rounding;
  int32_t zero_points[3], fractions[3], exponents[3];
  int32_t low, high;
} tg_binary;

/* Brings one input to the scale that both share. */
static inline int32_t tg_binary_aligned(const tg_binary* op, int input, int32_t value) {
  const uint32_t shifted = (uint32_t)(value - op->zero_points[input]) << op->headroom_bits;
  return tg_rescale((int32_t)shifted, op->fractions[input], op->exponents[input]);
}

/* a / b, rescaled, by way of b's reciprocal. A division by 0 saturates. */
static inline int32_t tg_scaled_quotient(int32_t a, int32_t b, int32_t fraction, int32_t exponent) {
  if (a == 0) return 0;
  if (b == 0) return a > 0 ? TG_BIT(30) : -TG_BIT(30);
  const int32_t top = b < 0 ? -a : a;
  const tg_reciprocal inverse = tg_reciprocal_of(b < 0 ? -b : b);
  const int32_t spare = tg_leading_zeros(top > 0 ? 2U * (uint32_t)top + 1U : ~(2U * (uint32_t)top));
  const int32_t quotient = tg_multiply_q31((int32_t)((uint32_t)top << spare), inverse.fraction);
  const int32_t right = tg_clamp(31 - inverse.leading_zeros + spare - exponent, 0, 62);
  return tg_clamp(tg_divide_by_power_of_two(tg_multiply_q31(quotient, fraction), right),
                  -TG_BIT(30), TG_BIT(30));
}

/* A division by 0 gives 0. */
static inline int32_t tg_floor_divide(int32_t a, int32_t b) {
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* Dequantizes, computes in float32 and quantizes. For the kinds up to TG_BINARY_MINIMUM. */
static inline int32_t tg_binary_in_float32(const tg_binary* op, int32_t kind, int32_t a,
                                           int32_t b) {
  const float x = tg_dequantize(a, tg_float_of(op->fractions[0]), op->zero_points[0]);
  const float y = tg_dequantize(b, tg_float_of(op->fractions[1]), op->zero_points[1]);
  float real = x * y;
  if (kind == TG_BINARY_ADD) real = x + y;
  if (kind == TG_BINARY_SUBTRACT) real = x - y;
  if (kind == TG_BINARY_DIVIDE) real = TG_DIVIDE(x, y);
  if (kind == TG_BINARY_SQUARED_DIFFERENCE) real = (x - y) * (x - y);
  if (kind == TG_BINARY_PRELU && x >= 0) real = x;
  if (kind == TG_BINARY_MAXIMUM) real = x > y ? x : y;
  if (kind == TG_BINARY_MINIMUM) real = x < y ? x : y;
  return tg_quantize_to_even(real, tg_float_of(op->fractions[2]), op->zero_points[2], op->low,
                             op->high);
}

/* a * b + c, rounded once. `a` has 9 bits, so a double holds the product, and the sum too unless
 * one term is a million times the other. */
static inline float tg_multiply_add(int32_t a, float b, float c) {
#if defined(__OPENCL_VERSION__)
  return fma((float)a, b, c);
#elif defined(__FP_FAST_FMAF)
  return __builtin_fmaf((float)a, b, c);
#else
  return (float)((double)a * (double)b + (double)c);
#endif
}

/* As ONNX Runtime's QLinearAdd and QLinearMul. `fractions` holds the bits of floats: each input's
 * gain, and a constant to add. A product uses only the first gain. `exponents` holds the offset
 * from each stored value to the source model's value: 128 for uint8, and otherwise 0. */
static inline int32_t tg_binary_fused(const tg_binary* op, int32_t kind, int32_t a, int32_t b) {
  const float gain = tg_float_of(op->fractions[0]);
  const float rest = tg_float_of(op->fractions[2]);
  const float steps =
      kind == TG_BINARY_MULTIPLY
          ? (float)((a - op->zero_points[0]) * (b - op->zero_points[1])) * gain + rest
          : tg_multiply_add(
                a + op->exponents[0], gain,
                tg_multiply_add(b + op->exponents[1], tg_float_of(op->fractions[1]), rest));
  return tg_clamp(tg_round_to_even(steps) - op->exponents[2], op->low, op->high);
}

/* The kinds from TG_BINARY_MAXIMUM to TG_BINARY_FLOOR_MODULO work on the stored values, and ignore
 * scales and zero points. */
static inline int32_t tg_binary_apply(const tg_binary* op, int32_t kind, int32_t a, int32_t b) {
  if (op->rounding == TG_ROUND_FLOAT32) return tg_binary_in_float32(op, kind, a, b);
  if (op->rounding == TG_ROUND_FUSED) return tg_binary_fused(op, kind, a, b);
  const int32_t x = a - op->zero_points[0];
  const int32_t y = b - op->zero_points[1];
  const uint32_t first = (uint32_t)tg_binary_aligned(op, 0, a);
  const uint32_t second = (uint32_t)tg_binary_aligned(op, 1, b);
  uint32_t raw = (uint32_t)x * (uint32_t)y;
  int scaling = 2;
  switch (kind) {
    case TG_BINARY_ADD:
      raw = first + second;
      break;
    case TG_BINARY_SUBTRACT:
      raw = first - second;
      break;
    case TG_BINARY_SQUARED_DIFFERENCE:
      raw = (first - second) * (first - second);
      break;
    case TG_BINARY_PRELU:
      if (x >= 0) raw = (uint32_t)x, scaling = 0;
      break;
    case TG_BINARY_DIVIDE:
      return tg_clamp(
          tg_scaled_quotient(x, y, op->fractions[2], op->exponents[2]) + op->zero_points[2],
          op->low, op->high);
    case TG_BINARY_MAXIMUM:
      return a > b ? a : b;
    case TG_BINARY_MINIMUM:
      return a < b ? a : b;
    case TG_BINARY_FLOOR_DIVIDE:
      return tg_floor_divide(a, b);
    case TG_BINARY_FLOOR_MODULO:
      return b == 0 ? 0 : a - b * tg_floor_divide(a, b);
    case TG_BINARY_EQUAL:
      return first == second;
    case TG_BINARY_NOT_EQUAL:
      return first != second;
    case TG_BINARY_LESS:
      return (int32_t)first < (int32_t)second;
    case TG_BINARY_LESS_EQUAL:
      return (int32_t)first <= (int32_t)second;
    default:
      break;
  }
  return tg_requantize((int32_t)raw, op->fractions[scaling], op->exponents[scaling],
                       op->zero_points[2], op->low, op->high);
}

#endif
