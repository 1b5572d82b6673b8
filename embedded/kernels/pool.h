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

TG_INLINE int32_t tg_pool_patch(const tg_pool* op, const tg_patch* patch, const void* in,
                                int32_t first, int32_t type, int is_max) {
  int32_t result = is_max ? op->low : 0;
  for (int32_t y = patch->rows.count; y > 0; --y, first += patch->row_step) {
    for (int32_t x = patch->columns.count, at = first; x > 0; --x, at += patch->column_step) {
      const int32_t value = tg_load_narrow(in, type, at);
      result = !is_max ? tg_wrapping_add(result, value) : value > result ? value : result;
    }
  }
  return result;
}

TG_KERNEL void tg_pool_integers(const tg_pool* op, const void* in, void* out) {
  const tg_window* window = &op->window;
  const int is_max = op->kind == TG_POOL_MAX;
  tg_pixel pixel = {0, 0, 0};
  for (int32_t p = 0, at = 0; p < window->pixels; ++p, tg_next_pixel(&pixel, window)) {
    const tg_patch patch = tg_patch_of(window, &pixel);
    const int32_t count = patch.rows.count * patch.columns.count;
    for (int32_t channel = 0; channel < window->in_channels; ++channel) {
      const int32_t first = patch.offset + channel;
      /* The usual cases get loops of their own. */
      int32_t result = op->type != TG_MCU_INT8
                           ? tg_pool_patch(op, &patch, in, first, op->type, is_max)
                       : is_max ? tg_pool_patch(op, &patch, in, first, TG_MCU_INT8, 1)
                                : tg_pool_patch(op, &patch, in, first, TG_MCU_INT8, 0);
      if (op->kind == TG_POOL_AVERAGE) result = tg_average(result, count);
      if (op->kind == TG_POOL_AVERAGE_TIES_UP) result = tg_average_ties_up(result, count);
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
