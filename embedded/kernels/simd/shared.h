/* What the three versions of the int8 inner loops have in common. */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_SHARED_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_SHARED_H

#include "embedded/binary.h"
#include "embedded/kernels/window.h"

/* Sums are accumulated in blocks of this many pixels and channels, with a row for each pixel. */
#define TG_BLOCK_PIXELS 4
#define TG_BLOCK_CHANNELS 32

/* Kernels may read, and ignore, fewer than this many bytes after the last weight. */
#define TG_WEIGHT_SLACK 16

/* A block of sums and where its int8 outputs go. */
typedef struct {
  const int32_t* sums;
  const int32_t* biases; /* Followed by the fractions, then the exponents, each `step` further. */
  int32_t step;          /* The layer's output channels. */
  int32_t pixels, channels;
} tg_block;

/* One channel's sum for each pixel. */
static inline void tg_put_sums(int32_t* sums, int32_t s0, int32_t s1, int32_t s2, int32_t s3) {
  sums[0] = s0;
  sums[TG_BLOCK_CHANNELS] = s1;
  sums[2 * TG_BLOCK_CHANNELS] = s2;
  sums[3 * TG_BLOCK_CHANNELS] = s3;
}

TG_KERNEL void tg_requantize_channel(const tg_block* block, int32_t channel,
                                     const tg_output* output, int8_t* out) {
  const int32_t* constants = block->biases + channel;
  for (int32_t pixel = 0; pixel < block->pixels; ++pixel) {
    const int32_t sum = block->sums[pixel * TG_BLOCK_CHANNELS + channel];
    out[pixel * block->step + channel] = (int8_t)tg_requantize(
        tg_wrapping_add(sum, constants[0]), constants[block->step], constants[2 * block->step],
        output->zero_point, output->low, output->high);
  }
}

static inline void tg_add_pairs(const tg_binary* op, const int8_t* a, const int8_t* b, int8_t* out,
                                int32_t count) {
  for (int32_t i = 0; i < count; ++i) {
    const int32_t sum =
        tg_wrapping_add(tg_binary_aligned(op, 0, a[i]), tg_binary_aligned(op, 1, b[i]));
    out[i] = (int8_t)tg_requantize(sum, op->fractions[2], op->exponents[2], op->zero_points[2],
                                   op->low, op->high);
  }
}

#endif
