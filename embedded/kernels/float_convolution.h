/* Convolutions of floats. Padding takes no part, and they need no scratch. */
#ifndef TEGULA_EMBEDDED_KERNELS_FLOAT_CONVOLUTION_H
#define TEGULA_EMBEDDED_KERNELS_FLOAT_CONVOLUTION_H

#include "embedded/kernels/window.h"

typedef struct {
  tg_window window;
  int32_t groups;
  tg_float_range range;
} tg_float_convolution;

/* Each version has two sets of sums. tg_float_dots are of four filters, which lie `step` apart,
 * with runs of inputs. tg_float_lanes are the depthwise sums of four channels. */
#if !defined(TG_PORTABLE) && defined(__GNUC__) && defined(__ARM_FEATURE_MVE) && \
    (__ARM_FEATURE_MVE & 2)

#include <arm_mve.h>

typedef struct {
  float32x4_t s0, s1, s2, s3;
} tg_float_dots;
typedef float32x4_t tg_float_lanes;

TG_INLINE void tg_clear_dots(tg_float_dots* dots) {
  dots->s0 = dots->s1 = dots->s2 = dots->s3 = vdupq_n_f32(0);
}

#define TG_HELIUM_FLOATS(row) "vldrw.u32 q1, [%[w" row "]], #16\nvfma.f32 %q[s" row "], q0, q1\n"

TG_INLINE void tg_add_dots(tg_float_dots* dots, const float* in, const float* w0, int32_t step,
                           int32_t count) {
  const float *w1 = w0 + step, *w2 = w1 + step, *w3 = w2 + step;
  /* clang-format off */
  __asm__("dlstp.32 lr, %[count]\n"
          "1: vldrw.u32 q0, [%[in]], #16\n"
          TG_HELIUM_FLOATS("0") TG_HELIUM_FLOATS("1") TG_HELIUM_FLOATS("2") TG_HELIUM_FLOATS("3")
          "letp lr, 1b"
          : [s0] "+&w"(dots->s0), [s1] "+&w"(dots->s1), [s2] "+&w"(dots->s2), [s3] "+&w"(dots->s3),
            [in] "+&r"(in), [w0] "+&r"(w0), [w1] "+&r"(w1), [w2] "+&r"(w2), [w3] "+&r"(w3)
          : [count] "r"(count)
          : "lr", "q0", "q1", "memory");
  /* clang-format on */
}

TG_INLINE float tg_total_of(float32x4_t lanes) {
  return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

TG_INLINE tg_float_lanes tg_no_float_lanes(void) { return vdupq_n_f32(0); }

TG_INLINE void tg_add_float_tap(tg_float_lanes* lanes, const float* in, const float* weights) {
  *lanes = vfmaq_f32(*lanes, vldrwq_f32(in), vldrwq_f32(weights));
}
#define TG_FLOAT_LANE(lanes, i) (lanes)[i]

#else

typedef struct {
  float s0, s1, s2, s3;
} tg_float_dots;
typedef tg_float_dots tg_float_lanes;

TG_INLINE void tg_clear_dots(tg_float_dots* dots) { dots->s0 = dots->s1 = dots->s2 = dots->s3 = 0; }

TG_INLINE void tg_add_dots(tg_float_dots* dots, const float* in, const float* w0, int32_t step,
                           int32_t count) {
  const float *w1 = w0 + step, *w2 = w1 + step, *w3 = w2 + step;
  for (const float* const end = in + count; in != end;) {
    const float x = *in++;
    dots->s0 += x * *w0++, dots->s1 += x * *w1++, dots->s2 += x * *w2++, dots->s3 += x * *w3++;
  }
}

TG_INLINE float tg_total_of(float sum) { return sum; }

TG_INLINE tg_float_lanes tg_no_float_lanes(void) {
  const tg_float_lanes lanes = {0, 0, 0, 0};
  return lanes;
}

TG_INLINE void tg_add_float_tap(tg_float_lanes* lanes, const float* in, const float* weights) {
  lanes->s0 += in[0] * weights[0], lanes->s1 += in[1] * weights[1];
  lanes->s2 += in[2] * weights[2], lanes->s3 += in[3] * weights[3];
}
#define TG_FLOAT_LANE(lanes, i) (lanes).s##i

#endif

/* The sums of four filters over one patch. `in` is at the first channel of their group. */
TG_KERNEL void tg_float_patch(const tg_window* window, const tg_patch* patch, const float* in,
                              const float* filter, int32_t step, int32_t depth, float* sums) {
  /* Neighbouring taps that lie together are one run. */
  const int is_dense = patch->column_step == depth;
  const int32_t runs = is_dense ? 1 : patch->columns.count,
                count = is_dense ? patch->columns.count * depth : depth;
  tg_float_dots dots;
  tg_clear_dots(&dots);
  in += patch->offset;
  filter += tg_tap_number(window, patch, 0, 0) * depth;
  for (int32_t y = 0; y < patch->rows.count;
       ++y, in += patch->row_step, filter += window->x.size * depth) {
    for (int32_t x = 0; x < runs; ++x)
      tg_add_dots(&dots, in + x * patch->column_step, filter + x * depth, step, count);
  }
  sums[0] = tg_total_of(dots.s0), sums[1] = tg_total_of(dots.s1);
  sums[2] = tg_total_of(dots.s2), sums[3] = tg_total_of(dots.s3);
}

/* Weights lie as [output channel, y, x, input channel of the group]. */
TG_KERNEL void tg_convolve_floats(const tg_float_convolution* op, const float* in,
                                  const float* weights, const float* biases, float* out) {
  const tg_window* window = &op->window;
  const int32_t depth = window->in_channels / op->groups;
  const int32_t per_group = window->out_channels / op->groups;
  const int32_t size = window->y.size * window->x.size * depth;
  const tg_float_range range = op->range;
  tg_pixel pixel = {0, 0, 0};
  for (int32_t p = 0; p < window->pixels; ++p, tg_next_pixel(&pixel, window)) {
    const tg_patch patch = tg_patch_of(window, &pixel);
    for (int32_t group = 0, channel = 0; group < op->groups; ++group) {
      for (int32_t left = per_group, count; left > 0; left -= count, channel += count) {
        float sums[4];
        count = left >= 4 ? 4 : 1;
        tg_float_patch(window, &patch, in + group * depth, weights + channel * size,
                       count > 1 ? size : 0, depth, sums);
        for (int32_t i = 0; i < count; ++i)
          *out++ = tg_clamp_float(sums[i] + biases[channel + i], range);
      }
    }
  }
}

/* One output per input channel, of which there is a multiple of four. Weights lie as [y, x,
 * channel]. */
TG_KERNEL void tg_convolve_floats_depthwise(const tg_float_convolution* op, const float* in,
                                            const float* weights, const float* biases, float* out) {
  const tg_window* window = &op->window;
  const int32_t channels = window->out_channels;
  const tg_float_range range = op->range;
  tg_pixel pixel = {0, 0, 0};
  for (int32_t p = 0; p < window->pixels; ++p, tg_next_pixel(&pixel, window)) {
    const tg_patch patch = tg_patch_of(window, &pixel);
    for (int32_t channel = 0; channel < channels; channel += 4) {
      tg_float_lanes lanes = tg_no_float_lanes();
      for (int32_t y = 0; y < patch.rows.count; ++y) {
        const float* value = in + tg_tap_offset(&patch, y, 0) + channel;
        const float* weight = weights + tg_tap_number(window, &patch, y, 0) * channels + channel;
        for (int32_t x = patch.columns.count; x > 0;
             --x, value += patch.column_step, weight += channels)
          tg_add_float_tap(&lanes, value, weight);
      }
      *out++ = tg_clamp_float(TG_FLOAT_LANE(lanes, 0) + biases[channel], range);
      *out++ = tg_clamp_float(TG_FLOAT_LANE(lanes, 1) + biases[channel + 1], range);
      *out++ = tg_clamp_float(TG_FLOAT_LANE(lanes, 2) + biases[channel + 2], range);
      *out++ = tg_clamp_float(TG_FLOAT_LANE(lanes, 3) + biases[channel + 3], range);
    }
  }
}

#endif
