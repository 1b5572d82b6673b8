/* Bilinear resizing of NHWC data. */
#ifndef TEGULA_EMBEDDED_KERNELS_RESIZE_H
#define TEGULA_EMBEDDED_KERNELS_RESIZE_H

#include "embedded/kernels/elements.h"

enum { TG_RESIZE_FLOAT, TG_RESIZE_FLOAT_UNSIGNED, TG_RESIZE_FIXED };

typedef struct {
  int32_t images, in_height, in_width, out_height, out_width, channels;
  int32_t arithmetic, type;
} tg_resizing;

/* Where one output row or column lies between two of the input's. */
typedef struct {
  int32_t first, second;
  float weight;
} tg_sample;

/* `corners` are the offsets of the top left, bottom left, top right and bottom right. */
static inline void tg_blend(const tg_resizing* op, const void* in, const int32_t* corners, float y,
                            float x, void* out, int32_t at) {
  const int32_t ys = (int32_t)y, xs = (int32_t)x;
  const int32_t parts[4] = {(1024 - ys) * (1024 - xs), ys * (1024 - xs), (1024 - ys) * xs, ys * xs};
  for (int32_t i = 0; i < op->channels; ++i) {
    if (op->arithmetic == TG_RESIZE_FIXED) {
      int64_t sum = 0;
      for (int k = 0; k < 4; ++k) {
        sum += (int64_t)tg_load_narrow(in, op->type, corners[k] + i) * parts[k];
      }
      tg_store(out, op->type, at + i, (sum + (sum > 0 ? TG_BIT(19) : -TG_BIT(19))) / TG_BIT(20));
      continue;
    }
    const int is_float = op->arithmetic == TG_RESIZE_FLOAT;
    float v[4];
    for (int k = 0; k < 4; ++k) {
      v[k] = is_float ? ((const float*)in)[corners[k] + i]
                      : (float)(((const int8_t*)in)[corners[k] + i] + 128);
    }
    const float sum =
        v[0] * (1 - y) * (1 - x) + v[1] * y * (1 - x) + v[2] * (1 - y) * x + v[3] * y * x;
    if (is_float) {
      ((float*)out)[at + i] = sum;
    } else {
      const float raised = sum + 0.5F;
      ((int8_t*)out)[at + i] = (int8_t)((int32_t)raised - 128);
    }
  }
}

TG_KERNEL void tg_resize(const tg_resizing* op, const void* in, const tg_sample* rows,
                         const tg_sample* columns, void* out) {
  for (int32_t row = 0, at = 0; row < op->images * op->out_height; ++row) {
    const tg_sample* y = &rows[row % op->out_height];
    const int32_t first_row = row / op->out_height * op->in_height;
    const int32_t top = (first_row + y->first) * op->in_width;
    const int32_t bottom = (first_row + y->second) * op->in_width;
    for (const tg_sample* x = columns; x != columns + op->out_width; ++x, at += op->channels) {
      const int32_t corners[4] = {
          (top + x->first) * op->channels, (bottom + x->first) * op->channels,
          (top + x->second) * op->channels, (bottom + x->second) * op->channels};
      tg_blend(op, in, corners, y->weight, x->weight, out, at);
    }
  }
}

#endif
