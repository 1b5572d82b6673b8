/* Maximum and average pooling. */
#ifndef TEGULA_EMBEDDED_KERNELS_POOL_H
#define TEGULA_EMBEDDED_KERNELS_POOL_H

#include "embedded/kernels/window.h"

enum { TG_POOL_MAX, TG_POOL_AVERAGE, TG_POOL_AVERAGE_TIES_UP };

typedef struct {
  tg_window window;
  int32_t kind, type, low, high;
} tg_pool;

typedef struct {
  tg_window window;
  int32_t kind;
  tg_float_range range;
} tg_float_pool;

TG_KERNEL void tg_pool_integers(const tg_pool* op, const void* in, void* out) {
  const tg_window* window = &op->window;
  tg_pixel pixel = {0, 0, 0};
  for (int32_t p = 0, at = 0; p < window->pixels; ++p, tg_next_pixel(&pixel, window)) {
    const tg_patch patch = tg_patch_of(window, &pixel);
    const int32_t count = patch.rows.count * patch.columns.count;
    for (int32_t channel = 0; channel < window->in_channels; ++channel) {
      int32_t result = op->low, sum = 0;
      for (int32_t y = 0; y < patch.rows.count; ++y) {
        for (int32_t x = 0; x < patch.columns.count; ++x) {
          const int32_t value = tg_load_narrow(in, op->type, tg_tap_offset(&patch, y, x) + channel);
          result = value > result ? value : result;
          sum = tg_wrapping_add(sum, value);
        }
      }
      if (op->kind == TG_POOL_AVERAGE) result = tg_average(sum, count);
      if (op->kind == TG_POOL_AVERAGE_TIES_UP) result = tg_average_ties_up(sum, count);
      tg_store(out, op->type, at++, tg_clamp(result, op->low, op->high));
    }
  }
}

TG_KERNEL void tg_pool_floats(const tg_float_pool* op, const float* in, float* out) {
  const tg_window* window = &op->window;
  tg_pixel pixel = {0, 0, 0};
  for (int32_t p = 0; p < window->pixels; ++p, tg_next_pixel(&pixel, window)) {
    const tg_patch patch = tg_patch_of(window, &pixel);
    const int32_t count = patch.rows.count * patch.columns.count;
    for (int32_t channel = 0; channel < window->in_channels; ++channel) {
      float largest = op->range.low;
      tg_float_sum sum = tg_begin_sum(count);
      for (int32_t y = 0; y < patch.rows.count; ++y) {
        for (int32_t x = 0; x < patch.columns.count; ++x) {
          const float value = in[tg_tap_offset(&patch, y, x) + channel];
          largest = value > largest ? value : largest;
          tg_add_to_sum(&sum, value);
        }
      }
      *out++ = tg_clamp_float(op->kind == TG_POOL_MAX ? largest : tg_end_sum(sum) / (float)count,
                              op->range);
    }
  }
}

#endif
