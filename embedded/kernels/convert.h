/* Quantizing, dequantizing and casts. */
#ifndef TEGULA_EMBEDDED_KERNELS_CONVERT_H
#define TEGULA_EMBEDDED_KERNELS_CONVERT_H

#include "embedded/kernels/elements.h"

/* The scale, zero point and range are those of the integer side. */
typedef struct {
  int32_t count, input_type, output_type;
  float scale;
  int32_t zero_point, low, high;
  int32_t ties_to_even;
} tg_conversion;

TG_KERNEL void tg_quantize_floats(const tg_conversion* op, const float* in, void* out) {
  for (int32_t i = 0; i < op->count; ++i) {
    tg_store(out, op->output_type, i,
             (op->ties_to_even ? tg_quantize_to_even : tg_quantize)(
                 in[i], op->scale, op->zero_point, op->low, op->high));
  }
}

/* With a scale of 1 and no zero point, this is also the cast of any integer. */
TG_KERNEL void tg_dequantize_integers(const tg_conversion* op, const void* in, float* out) {
  for (int32_t i = 0; i < op->count; ++i) {
    const int64_t value = tg_load(in, op->input_type, i);
    out[i] = op->input_type == TG_MCU_INT64
                 ? (float)value
                 : tg_dequantize((int32_t)value, op->scale, op->zero_point);
  }
}

TG_KERNEL void tg_cast_integers(const tg_conversion* op, const void* in, void* out) {
  for (int32_t i = 0; i < op->count; ++i) {
    tg_store(out, op->output_type, i, tg_load(in, op->input_type, i));
  }
}

TG_KERNEL void tg_cast_int16_to_int32(const int32_t* count, const tg_any_int16* in,
                                      tg_any_int32* out) {
  for (const tg_any_int16* const end = in + *count; in != end;) *out++ = *in++;
}

TG_KERNEL void tg_cast_int32_to_int16(const int32_t* count, const tg_any_int32* in,
                                      tg_any_int16* out) {
  for (const tg_any_int32* const end = in + *count; in != end;) *out++ = (int16_t)*in++;
}

typedef struct {
  tg_cast_limits limits;
  int32_t count, output_type;
} tg_float_cast;

TG_KERNEL void tg_cast_floats(const tg_float_cast* op, const float* in, void* out) {
  for (int32_t i = 0; i < op->count; ++i) {
    tg_store(out, op->output_type, i,
             op->output_type == TG_MCU_BOOL ? in[i] != 0 : tg_cast_float(in[i], op->limits));
  }
}

#endif
