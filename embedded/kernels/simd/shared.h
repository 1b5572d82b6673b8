/* What the three versions of the inner loops have in common. */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_SHARED_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_SHARED_H

#include "embedded/binary.h"
#include "embedded/kernels/window.h"

/* Sums are accumulated in blocks of this many pixels and channels, with a row for each pixel. */
#define TG_BLOCK_PIXELS 4
#define TG_BLOCK_CHANNELS 32

#ifdef __GNUC__
#define TG_RARELY(condition) __builtin_expect(condition, 0)
#else
#define TG_RARELY(condition) (condition)
#endif

/* tg_clamp in one comparison, for values that are seldom out of range. */
TG_INLINE int32_t tg_clamp_rarely(int32_t value, int32_t low, int32_t high) {
  const int is_outside = (uint32_t)value - (uint32_t)low > (uint32_t)high - (uint32_t)low;
  return TG_RARELY(is_outside) ? (value < low ? low : high) : value;
}

/* Kernels may read, and ignore, fewer than this many bytes after the last weight. */
#define TG_WEIGHT_SLACK 16

/* A block of sums and where its outputs go. */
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

/* The sums of one pixel, and how they are scaled. */
typedef struct {
  const int32_t *sums, *biases, *fractions, *exponents;
  int32_t count;
  int32_t step; /* From one channel's multiplier to the next: 0 if all have the same. */
} tg_row;

/* With a constant `type`, these are one instruction. */
TG_INLINE int32_t tg_get(const void* array, int32_t type, int32_t i) {
  return type == TG_MCU_INT32 ? ((const tg_any_int32*)array)[i] : tg_load_narrow(array, type, i);
}

TG_INLINE void tg_put(void* array, int32_t type, int32_t i, int32_t value) {
  if (type == TG_MCU_INT8) ((int8_t*)array)[i] = (int8_t)value;
  if (type == TG_MCU_INT16) ((tg_any_int16*)array)[i] = (int16_t)value;
  if (type == TG_MCU_INT32) ((tg_any_int32*)array)[i] = value;
}

/* Whether a multiplier takes the short way, as nearly every one does. */
static inline int tg_is_small(int32_t fraction, int32_t exponent) {
  return fraction >= TG_BIT(30) && exponent <= 0;
}

#endif
