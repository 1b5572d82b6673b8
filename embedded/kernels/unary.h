/* Functions of one float: a kernel for each, so that a model links only those that it uses. */
#ifndef TEGULA_EMBEDDED_KERNELS_UNARY_H
#define TEGULA_EMBEDDED_KERNELS_UNARY_H

#include "embedded/kernels/elements.h"
#include "embedded/kernels/real_functions.h"

typedef struct {
  int32_t count;
  tg_float_range range;
} tg_unary;

static inline float tg_round_float(float x) {
  if (!(x > -1e9F && x < 1e9F)) return x;
  const int32_t whole = tg_round_to_even(x);
  return whole == 0 ? x * 0 : (float)whole;
}

static inline float tg_gelu_by_tanh(float x) {
  return 0.5F * x * (1 + (float)tg_tanh(0.79788456F * (x + 0.044715F * x * x * x)));
}

static inline float tg_hard_swish(float x) {
  const tg_float_range range = {0, 6};
  return x > 1e30F ? x : x * tg_clamp_float(x + 3, range) / 6;
}

#define TG_UNARY(name, result)                                           \
  TG_KERNEL void name(const tg_unary* op, const float* in, float* out) { \
    for (int32_t i = 0; i < op->count; ++i) {                            \
      const float x = in[i];                                             \
      out[i] = tg_clamp_float((float)(result), op->range);               \
    }                                                                    \
  }

TG_UNARY(tg_unary_identity, x)
TG_UNARY(tg_unary_abs, x < 0 ? -x : x + 0)
TG_UNARY(tg_unary_sign, x > 0 ? 1 : x < 0 ? -1 : x + 0)
TG_UNARY(tg_unary_floor, tg_floor(x))
TG_UNARY(tg_unary_ceil, -tg_floor(-x))
TG_UNARY(tg_unary_round, tg_round_float(x))
TG_UNARY(tg_unary_sqrt, tg_sqrt(x))
TG_UNARY(tg_unary_rsqrt, 1 / (float)tg_sqrt(x))
TG_UNARY(tg_unary_exp, tg_exp(x))
TG_UNARY(tg_unary_log, tg_log(x))
TG_UNARY(tg_unary_sin, tg_wave(x, 1))
TG_UNARY(tg_unary_cos, tg_wave(x, 0))
TG_UNARY(tg_unary_tanh, tg_tanh(x))
TG_UNARY(tg_unary_logistic, 1 / (1 + (float)tg_exp(-x)))
TG_UNARY(tg_unary_swish, x*(1 / (1 + (float)tg_exp(-x))))
TG_UNARY(tg_unary_elu, x < 0 ? tg_exp_less_one(x) : x)
TG_UNARY(tg_unary_gelu, 0.5F * x * (float)tg_erfc(x * -0.70710678F))
TG_UNARY(tg_unary_gelu_by_tanh, tg_gelu_by_tanh(x))
TG_UNARY(tg_unary_hard_swish, tg_hard_swish(x))
TG_UNARY(tg_unary_erf, tg_erf(x))
TG_UNARY(tg_unary_atan, tg_atan(x))
TG_UNARY(tg_unary_sign_or_zero, (x > 0) - (x < 0))
TG_UNARY(tg_unary_round_to_float16, tg_round_to_float16(x))
TG_UNARY(tg_unary_round_to_bfloat16, tg_round_to_bfloat16(x))

#endif
