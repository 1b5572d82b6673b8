/* The inner loops for the DSP extension of Cortex-M4, M7 and M33, which multiplies pairs of
 * 16-bit values. For every four values along the depth, a tile has two words per pixel: the even
 * values and the odd ones. That is the order in which sxtb16 widens a word of weights. */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_DSP_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_DSP_H

#include "embedded/kernels/simd/shared.h"

#define TG_LANES 4
#define TG_ROWS 3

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

/* Four neighbouring inputs. */
TG_INLINE tg_pairs tg_pairs_at(const int8_t* in, int32_t width) {
  if (width == 1) return tg_widen(tg_word_at(in));
  tg_pairs pairs;
  __asm__("pkhbt %0, %2, %3, lsl #16\npkhtb %1, %3, %2, asr #16"
          : "=&r"(pairs.even), "=r"(pairs.odd)
          : "r"(tg_word_at(in)), "r"(tg_word_at(in + 4)));
  return pairs;
}

TG_INLINE void tg_pack(void* tile, int32_t lane, const int8_t* row, int32_t depth, int32_t width) {
  tg_any_int32* to = (tg_any_int32*)tile + 2 * lane;
  for (; depth >= 4; depth -= 4, row += 4 * width, to += 2 * TG_BLOCK_PIXELS) {
    const tg_pairs pairs = tg_pairs_at(row, width);
    to[0] = (int32_t)pairs.even, to[1] = (int32_t)pairs.odd;
  }
  if (depth == 0) return;
  const int32_t type = width == 1 ? TG_MCU_INT8 : TG_MCU_INT16;
  to[0] = (uint16_t)tg_get(row, type, 0) | (depth > 2 ? (uint32_t)tg_get(row, type, 2) << 16 : 0);
  to[1] = depth > 1 ? (uint16_t)tg_get(row, type, 1) : 0;
}

/* clang-format off */
#define TG_DSP_ROW(sum, address)                      \
  "ldr %[w], " address "\n"                           \
  "sxtb16 %[spare], %[w]\n"                           \
  "sxtb16 %[w], %[w], ror #8\n"                       \
  "smlad %[" sum "], %[spare], %[even], %[" sum "]\n" \
  "smlad %[" sum "], %[w], %[odd], %[" sum "]\n"
#define TG_DSP_DOTS(load_inputs)                                                            \
  __asm__("1:" load_inputs                                                                  \
          TG_DSP_ROW("s2", "[%[weights], %[step], lsl #1]")                                 \
          TG_DSP_ROW("s1", "[%[weights], %[step]]")                                         \
          TG_DSP_ROW("s0", "[%[weights]], #4")                                              \
          "cmp %[in], %[end]\n"                                                             \
          "bne 1b"                                                                          \
          : [s0] "+&r"(s0), [s1] "+&r"(s1), [s2] "+&r"(s2), [in] "+&r"(in),                 \
            [weights] "+&r"(weights), [even] "=&r"(even), [odd] "=&r"(odd), [w] "=&r"(w),   \
            [spare] "=&r"(spare)                                                            \
          : [step] "r"(step), [end] "r"(end)                                                \
          : "cc", "memory")
/* clang-format on */

TG_INLINE void tg_dots(const int8_t* in, const int8_t* weights, int32_t step, int32_t depth,
                       int32_t* sums, int32_t width) {
  const int8_t* const end = in + (depth & ~3) * width;
  int32_t s0 = 0, s1 = 0, s2 = 0, even, odd, w, spare;
  if (depth >= 4 && width == 1) {
    TG_DSP_DOTS("ldr %[odd], [%[in]], #4\nsxtb16 %[even], %[odd]\nsxtb16 %[odd], %[odd], ror #8\n");
  } else if (depth >= 4) {
    TG_DSP_DOTS(
        "ldr %[w], [%[in]], #4\nldr %[odd], [%[in]], #4\n"
        "pkhbt %[even], %[w], %[odd], lsl #16\npkhtb %[odd], %[odd], %[w], asr #16\n");
  }
  for (int32_t i = 0; i < (depth & 3); ++i, ++weights) {
    const int32_t x = tg_get(in, width == 1 ? TG_MCU_INT8 : TG_MCU_INT16, i);
    s0 = tg_wrapping_add(s0, x * weights[0]);
    s1 = tg_wrapping_add(s1, x * weights[step]);
    s2 = tg_wrapping_add(s2, x * weights[2 * step]);
  }
  sums[0] = s0, sums[1] = s1, sums[2] = s2;
}

#define TG_DSP_PIXEL(sum)              \
  "ldrd %[a], %[b], [%[pairs]], #8\n"  \
  "smlad " sum ", %[even], %[a], " sum \
  "\n"                                 \
  "smlad " sum ", %[odd], %[b], " sum "\n"

/* clang-format off */
#define TG_DSP_TURN                       \
  "ldr %[odd], [%[weight]], #4\n"         \
  "sxtb16 %[even], %[odd]\n"              \
  "sxtb16 %[odd], %[odd], ror #8\n"       \
  TG_DSP_PIXEL("%[s0]") TG_DSP_PIXEL("%[s1]") TG_DSP_PIXEL("%[s2]") TG_DSP_PIXEL("%[s3]")
/* clang-format on */

/* The loop has two turns, and an odd number of them enters at the second. */
TG_INLINE void tg_tile_channels(const void* tile, const void* end, const int8_t* weights,
                                int32_t step, int32_t channels, int32_t* sums, int is_odd) {
  for (const int32_t* const last = sums + channels; sums != last; ++sums, weights += step) {
    int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, even, odd, a, b;
    const void* pairs = tile;
    const int8_t* weight = weights;
    /* clang-format off */
#define TG_DSP_TILE(entry)                                                          \
    __asm__(entry "1:" TG_DSP_TURN "2:" TG_DSP_TURN                                 \
            "cmp %[pairs], %[end]\n"                                                \
            "bne 1b"                                                                \
            : [s0] "+&r"(s0), [s1] "+&r"(s1), [s2] "+&r"(s2), [s3] "+&r"(s3),       \
              [pairs] "+&r"(pairs), [weight] "+&r"(weight),                         \
              [even] "=&r"(even), [odd] "=&r"(odd), [a] "=&r"(a), [b] "=&r"(b)      \
            : [end] "r"(end)                                                        \
            : "cc", "memory")
    /* clang-format on */
    if (is_odd) {
      TG_DSP_TILE("b 2f\n");
    } else {
      TG_DSP_TILE("");
    }
    tg_put_sums(sums, s0, s1, s2, s3);
  }
}

#define tg_tile_products(tile, weights, step, depth, channels, sums, width) \
  tg_widened_tile_products(tile, weights, step, depth, channels, sums)
TG_KERNEL void tg_widened_tile_products(const void* tile, const int8_t* weights, int32_t step,
                                        int32_t depth, int32_t channels, int32_t* sums) {
  const int32_t turns = (depth + 3) / 4;
  const void* const end = (const int32_t*)tile + turns * 2 * TG_BLOCK_PIXELS;
  if (turns & 1) {
    tg_tile_channels(tile, end, weights, step, channels, sums, 1);
  } else {
    tg_tile_channels(tile, end, weights, step, channels, sums, 0);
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

TG_INLINE void tg_add_tap(tg_lanes* lanes, const int8_t* in, const int8_t* weights, int32_t width) {
  const tg_pairs x =
      width == 1 ? tg_widen_plus(tg_word_at(in), lanes->input_offsets) : tg_pairs_at(in, 2);
  const tg_pairs w = tg_widen_plus(tg_word_at(weights), lanes->weight_offsets);
  TG_DSP_HALVES(lanes->s0, lanes->s2, x.even, w.even);
  TG_DSP_HALVES(lanes->s1, lanes->s3, x.odd, w.odd);
}

static inline void tg_store_lanes(const tg_lanes* lanes, int32_t* sums) {
  sums[0] = lanes->s0, sums[1] = lanes->s1, sums[2] = lanes->s2, sums[3] = lanes->s3;
}

/* Doubling such a fraction wraps it by -2^32, which lowers the product's high word by `x`, so `x`
 * is added back. */
TG_INLINE int32_t tg_multiply_normal(int32_t x, int32_t fraction) {
  int32_t product;
  __asm__("smmlar %0, %1, %2, %1" : "=r"(product) : "r"(x), "r"((uint32_t)fraction * 2U));
  return product;
}

TG_INLINE int8_t tg_halve_to_int8(int32_t x) {
  __asm__("ssat %0, #8, %0, asr #1" : "+r"(x));
  return (int8_t)x;
}

#include "embedded/kernels/simd/scalar.h"

#endif
