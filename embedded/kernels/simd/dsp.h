/* The int8 inner loops for the DSP extension of Cortex-M4, M7 and M33, which multiplies pairs of
 * 16-bit values. For every four values along the depth, a tile has two words per pixel: the even
 * values and the odd ones. That is the order in which sxtb16 widens a word of weights. */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_DSP_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_DSP_H

#include "embedded/kernels/simd/shared.h"

#define TG_LANES 4

typedef uint32_t __attribute__((may_alias, aligned(1))) tg_loose_word;

static inline uint32_t tg_word_at(const int8_t* bytes) { return *(const tg_loose_word*)bytes; }

typedef struct {
  uint32_t even, odd; /* Bytes 0 and 2 of a word, and bytes 1 and 3. */
} tg_pairs;

static inline tg_pairs tg_widen(uint32_t word) {
  tg_pairs pairs;
  __asm__("sxtb16 %0, %2\nsxtb16 %1, %2, ror #8" : "=&r"(pairs.even), "=r"(pairs.odd) : "r"(word));
  return pairs;
}

/* As tg_widen, and adds a 16-bit half of `offsets` to each value. */
static inline tg_pairs tg_widen_plus(uint32_t word, uint32_t offsets) {
  tg_pairs pairs;
  __asm__("sxtab16 %0, %3, %2\nsxtab16 %1, %3, %2, ror #8"
          : "=&r"(pairs.even), "=r"(pairs.odd)
          : "r"(word), "r"(offsets));
  return pairs;
}

static inline void tg_move(int8_t* to, const int8_t* from, int32_t count) {
  for (; count >= 4; count -= 4, to += 4, from += 4) *(tg_loose_word*)to = tg_word_at(from);
  for (; count > 0; --count) *to++ = *from++;
}

static inline void tg_pack_word(tg_any_int32* to, uint32_t word) {
  const tg_pairs pairs = tg_widen(word);
  to[0] = (int32_t)pairs.even;
  to[1] = (int32_t)pairs.odd;
}

static inline void tg_pack(void* tile, int32_t lane, const int8_t* row, int32_t depth) {
  tg_any_int32* pairs = (tg_any_int32*)tile + 2 * lane;
  for (; depth >= 4; depth -= 4, row += 4, pairs += 2 * TG_BLOCK_PIXELS) {
    tg_pack_word(pairs, tg_word_at(row));
  }
  if (depth == 0) return;
  uint32_t rest = 0;
  while (depth > 0) rest = rest << 8 | (uint8_t)row[--depth];
  tg_pack_word(pairs, rest);
}

static inline int32_t tg_dot(const int8_t* a, const int8_t* b, int32_t depth) {
  int32_t sum = 0;
  if (depth >= 4) {
    int32_t x, y, even_x, even_y;
    const int8_t* const end = a + (depth & ~3);
    __asm__(
        "1: ldr %[x], [%[a]], #4\n"
        "ldr %[y], [%[b]], #4\n"
        "sxtb16 %[even_x], %[x]\n"
        "sxtb16 %[even_y], %[y]\n"
        "sxtb16 %[x], %[x], ror #8\n"
        "sxtb16 %[y], %[y], ror #8\n"
        "smlad %[sum], %[even_x], %[even_y], %[sum]\n"
        "smlad %[sum], %[x], %[y], %[sum]\n"
        "cmp %[a], %[end]\n"
        "bne 1b"
        : [sum] "+&r"(sum), [a] "+&r"(a), [b] "+&r"(b), [x] "=&r"(x), [y] "=&r"(y),
          [even_x] "=&r"(even_x), [even_y] "=&r"(even_y)
        : [end] "r"(end)
        : "cc", "memory");
  }
  for (depth &= 3; depth > 0; --depth) sum = tg_wrapping_add(sum, *a++ * *b++);
  return sum;
}

#define TG_DSP_PIXEL(sum)              \
  "ldrd %[a], %[b], [%[pairs]], #8\n"  \
  "smlad " sum ", %[even], %[a], " sum \
  "\n"                                 \
  "smlad " sum ", %[odd], %[b], " sum "\n"

TG_KERNEL void tg_tile_products(const void* tile, const int8_t* weights, int32_t depth,
                                int32_t channels, int32_t* sums) {
  const void* const end = (const int32_t*)tile + (depth + 3) / 4 * 2 * TG_BLOCK_PIXELS;
  for (const int32_t* const last = sums + channels; sums != last; ++sums, weights += depth) {
    int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, even, odd, a, b;
    const void* pairs = tile;
    const int8_t* weight = weights;
    /* clang-format off */
    __asm__("1: ldr %[odd], [%[weight]], #4\n"
            "sxtb16 %[even], %[odd]\n"
            "sxtb16 %[odd], %[odd], ror #8\n"
            TG_DSP_PIXEL("%[s0]") TG_DSP_PIXEL("%[s1]") TG_DSP_PIXEL("%[s2]") TG_DSP_PIXEL("%[s3]")
            "cmp %[pairs], %[end]\n"
            "bne 1b"
            : [s0] "+&r"(s0), [s1] "+&r"(s1), [s2] "+&r"(s2), [s3] "+&r"(s3),
              [pairs] "+&r"(pairs), [weight] "+&r"(weight),
              [even] "=&r"(even), [odd] "=&r"(odd), [a] "=&r"(a), [b] "=&r"(b)
            : [end] "r"(end)
            : "cc", "memory");
    /* clang-format on */
    tg_put_sums(sums, s0, s1, s2, s3);
  }
}

typedef struct {
  uint32_t input_offsets, weight_offsets;
  int32_t s0, s1, s2, s3;
} tg_lanes;

static inline tg_lanes tg_empty_lanes(int32_t input_zero, int32_t weight_zero) {
  const uint32_t both_halves = 0x10001;
  const tg_lanes lanes = {
      (uint16_t)-input_zero * both_halves, (uint16_t)-weight_zero * both_halves, 0, 0, 0, 0};
  return lanes;
}

/* Adds the product of the low halves to one sum, and that of the high halves to another. Unless
 * told that memory changes, GCC loads every tap early and runs out of registers. */
#define TG_DSP_HALVES(low, high, x, y)                            \
  __asm__ volatile("smlabb %0, %2, %3, %0\nsmlatt %1, %2, %3, %1" \
                   : "+&r"(low), "+&r"(high)                      \
                   : "r"(x), "r"(y)                               \
                   : "memory")

static inline void tg_add_tap(tg_lanes* lanes, const int8_t* in, const int8_t* weights) {
  const tg_pairs x = tg_widen_plus(tg_word_at(in), lanes->input_offsets);
  const tg_pairs w = tg_widen_plus(tg_word_at(weights), lanes->weight_offsets);
  TG_DSP_HALVES(lanes->s0, lanes->s2, x.even, w.even);
  TG_DSP_HALVES(lanes->s1, lanes->s3, x.odd, w.odd);
}

static inline void tg_store_lanes(const tg_lanes* lanes, int32_t* sums) {
  sums[0] = lanes->s0, sums[1] = lanes->s1, sums[2] = lanes->s2, sums[3] = lanes->s3;
}

/* tg_multiply_q31 for a fraction of 2^30 or more. Doubling such a fraction wraps it by -2^32, which
 * lowers the product's high word by `x`, so `x` is added back. */
static inline int32_t tg_multiply_normal(int32_t x, int32_t fraction) {
  int32_t product;
  __asm__("smmlar %0, %1, %2, %1" : "=r"(product) : "r"(x), "r"((uint32_t)fraction * 2U));
  return product;
}

/* Whether tg_requantize_usual can apply this multiplier. It can for nearly every channel. */
static inline int tg_is_usual(int32_t fraction, int32_t exponent) {
  return fraction >= 1 << 30 && exponent <= -2;
}

/* Shifts by one bit too few. `offset` is twice the zero point plus 1, so the last shift, in ssat,
 * rounds and adds the zero point. */
static inline int8_t tg_requantize_usual(int32_t sum, int32_t fraction, int32_t exponent,
                                         int32_t offset) {
  const int32_t product = tg_multiply_normal(sum, fraction);
  int32_t doubled = ((product + (product >> 31)) >> (-exponent - 1)) + offset;
  __asm__("ssat %0, #8, %0, asr #1" : "+r"(doubled));
  return (int8_t)doubled;
}

/* Requantizes a block of TG_BLOCK_PIXELS pixels from channel `first` on. Returns the first channel
 * that fails tg_is_usual, or the channel count. */
TG_KERNEL int32_t tg_requantize_run(const tg_block* block, int32_t first, int32_t offset,
                                    int8_t* out) {
  const int32_t step = block->step;
  const int32_t* constants = block->biases + first;
  const int32_t* sums = block->sums + first;
  const int32_t* const end = block->sums + block->channels;
  for (out += first; sums != end; ++sums, ++constants, ++out) {
    const int32_t bias = constants[0], fraction = constants[step], exponent = constants[2 * step];
    if (!tg_is_usual(fraction, exponent)) break;
#pragma GCC unroll 4
    for (int32_t pixel = 0; pixel < TG_BLOCK_PIXELS; ++pixel) {
      const int32_t sum = tg_wrapping_add(sums[pixel * TG_BLOCK_CHANNELS], bias);
      out[pixel * step] = tg_requantize_usual(sum, fraction, exponent, offset);
    }
  }
  return sums - block->sums;
}

TG_KERNEL void tg_requantize_block(const tg_block* block, const tg_output* output, int8_t* out) {
  const int32_t step = block->step, pixels = block->pixels, channels = block->channels;
  const int32_t offset = 2 * output->zero_point + 1;
  for (int32_t i = 0; i < channels; ++i) {
    if (pixels == TG_BLOCK_PIXELS) i = tg_requantize_run(block, i, offset, out);
    if (i == channels) break;
    const int32_t fraction = block->biases[step + i], exponent = block->biases[2 * step + i];
    if (!tg_is_usual(fraction, exponent)) {
      tg_requantize_channel(block, i, output, out);
      continue;
    }
    for (int32_t pixel = 0; pixel < pixels; ++pixel) {
      const int32_t sum =
          tg_wrapping_add(block->sums[pixel * TG_BLOCK_CHANNELS + i], block->biases[i]);
      out[pixel * step + i] = tg_requantize_usual(sum, fraction, exponent, offset);
    }
  }
  /* Most layers clamp to the whole int8 range, which ssat has done. A narrower range takes another
   * pass. */
  const int32_t low = output->low, high = output->high;
  for (int32_t pixel = 0; pixel < pixels && high - low < 255; ++pixel, out += step) {
    for (int32_t i = 0; i < channels; ++i) out[i] = (int8_t)tg_clamp(out[i], low, high);
  }
}

/* tg_rescale for a fraction of 2^30 or more, an exponent of 0 or less, and `x` within 2^30. */
static inline int32_t tg_rescale_small(int32_t x, int32_t fraction, int32_t exponent) {
  const int32_t product = tg_multiply_normal(x, fraction);
  if (exponent == 0) return product;
  return (((product + (product >> 31)) >> (-exponent - 1)) + 1) >> 1;
}

static inline int32_t tg_align_small(const tg_binary* op, int side, int32_t value) {
  const int32_t shifted = (value - op->zero_points[side]) * (1 << op->headroom_bits);
  return tg_rescale_small(shifted, op->fractions[side], op->exponents[side]);
}

static inline void tg_add_rows(const tg_binary* op, const int8_t* a, const int8_t* b, int8_t* out,
                               int32_t count) {
  for (int side = 0; side < 3; ++side) {
    if (op->fractions[side] >= 1 << 30 && op->exponents[side] <= 0) continue;
    tg_add_pairs(op, a, b, out, count);
    return;
  }
  for (int32_t i = 0; i < count; ++i) {
    const int32_t sum = tg_align_small(op, 0, a[i]) + tg_align_small(op, 1, b[i]);
    const int32_t scaled = tg_rescale_small(sum, op->fractions[2], op->exponents[2]);
    out[i] = (int8_t)tg_clamp(scaled + op->zero_points[2], op->low, op->high);
  }
}

#endif
