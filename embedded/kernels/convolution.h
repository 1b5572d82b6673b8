/* A convolution of integers that follows the definition. It takes any type and needs no scratch. */
#ifndef TEGULA_EMBEDDED_KERNELS_CONVOLUTION_H
#define TEGULA_EMBEDDED_KERNELS_CONVOLUTION_H

#include "embedded/kernels/window.h"

/* Weights lie as [output channel, y, x, input channel of the group]. */
typedef struct {
  tg_window window;
  int32_t groups;
  int32_t input_type, input_zero, weight_zero;
  tg_output output;
  /* For the fast kernels. */
  int32_t multipliers; /* How many there are: 1 if all channels have the same. */
  int32_t is_4_bits;   /* See tg_widen_rows. */

} tg_convolution;

/* The sum of one filter over one patch. `in` is at the first channel of the filter's group. */
#define TG_PATCH_SUM(name, Value)                                                          \
  TG_KERNEL int64_t name(const tg_convolution* op, const tg_patch* patch, const Value* in, \
                         const int8_t* filter, int32_t depth) {                            \
    const int32_t input_zero = op->input_zero, weight_zero = op->weight_zero;              \
    int64_t sum = 0;                                                                       \
    for (int32_t y = 0; y < patch->rows.count; ++y) {                                      \
      const int8_t* weight = filter + tg_tap_number(&op->window, patch, y, 0) * depth;     \
      for (int32_t x = 0; x < patch->columns.count; ++x) {                                 \
        const Value* value = in + tg_tap_offset(patch, y, x);                              \
        for (const int8_t* const end = weight + depth; weight != end; ++weight, ++value) { \
          sum += (int64_t)(*value - input_zero) * (*weight - weight_zero);                 \
        }                                                                                  \
      }                                                                                    \
    }                                                                                      \
    return sum;                                                                            \
  }

TG_PATCH_SUM(tg_sum_of_int8, int8_t)
TG_PATCH_SUM(tg_sum_of_int16, tg_any_int16)

/* `multipliers` has each channel's fraction and exponent. */
TG_KERNEL void tg_convolve_integers(const tg_convolution* op, const void* in, const int8_t* weights,
                                    const int64_t* biases, const int32_t* multipliers, void* out) {
  const tg_window* window = &op->window;
  const int32_t depth = window->in_channels / op->groups;
  const int32_t per_group = window->out_channels / op->groups;
  tg_pixel pixel = {0, 0, 0};
  for (int32_t p = 0, at = 0; p < window->pixels; ++p, tg_next_pixel(&pixel, window)) {
    const tg_patch patch = tg_patch_of(window, &pixel);
    for (int32_t channel = 0; channel < window->out_channels; ++channel) {
      const int8_t* filter = weights + channel * window->y.size * window->x.size * depth;
      const int32_t first = channel / per_group * depth;
      const int64_t products =
          op->input_type == TG_MCU_INT8
              ? tg_sum_of_int8(op, &patch, (const int8_t*)in + first, filter, depth)
              : tg_sum_of_int16(op, &patch, (const tg_any_int16*)in + first, filter, depth);
      const int64_t sum = (int64_t)((uint64_t)products + (uint64_t)biases[channel]);
      const int32_t* multiplier = multipliers + 2 * channel;
      tg_store(out, op->output.type, at++,
               tg_output_of(&op->output, sum, multiplier[0], multiplier[1]));
    }
  }
}

#endif
