/* The inner loops in plain C. For each value along the depth, a tile has an int16 of each pixel, so
 * that one pointer reaches them all. */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_PORTABLE_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_PORTABLE_H

#include "embedded/kernels/simd/shared.h"

#define TG_LANES 4
#define TG_ROWS 4
/* Subtracting the weights' zero point takes an instruction of its own. */
#define TG_ZERO_POINTS_COST 1

/* GCC would otherwise load all that an unrolled loop needs at its start, and run out of registers.
 */
#ifdef __GNUC__
#define TG_KEEP_ORDER() __asm__ volatile("" : : : "memory")
#define TG_HAVE_NOW(value) __asm__ volatile("" : "+r"(value))
#else
#define TG_KEEP_ORDER() (void)0
#define TG_HAVE_NOW(value) (void)0
#endif

/* Sums wrap. */
TG_INLINE int32_t tg_add_product(int32_t sum, int32_t a, int32_t b) {
  sum = tg_wrapping_add(sum, a * b);
  TG_HAVE_NOW(sum);
  return sum;
}
#define TG_ADD_PRODUCT(sum, a, b) sum = tg_add_product(sum, a, b)

static inline void tg_move(int8_t* to, const int8_t* from, int32_t count) {
  const int8_t* const end = from + count;
  if ((((uintptr_t)to | (uintptr_t)from) & 3) == 0) {
    for (; end - from >= 4; to += 4, from += 4) {
      *(tg_any_int32*)(void*)to = *(const tg_any_int32*)(const void*)from;
      TG_KEEP_ORDER();
    }
  }
  while (from != end) {
    *to++ = *from++;
    TG_KEEP_ORDER();
  }
}

TG_INLINE void tg_pack(void* tile, int32_t lane, const int8_t* row, int32_t depth, int32_t width) {
  tg_any_int16* to = (tg_any_int16*)tile + lane;
  for (int32_t i = 0; i < depth; ++i, to += TG_BLOCK_PIXELS)
    *to = (int16_t)tg_get(row, width == 1 ? TG_MCU_INT8 : TG_MCU_INT16, i);
}

TG_INLINE void tg_dots(const int8_t* in, const int8_t* weights, int32_t step, int32_t depth,
                       int32_t* sums, int32_t width) {
  const int8_t *w0 = weights, *w1 = w0 + step, *w2 = w1 + step, *w3 = w2 + step;
  const int8_t* const end = w0 + depth;
  int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0;
  for (; w0 != end; in += width) {
    const int32_t x = tg_get(in, width == 1 ? TG_MCU_INT8 : TG_MCU_INT16, 0);
    s0 = tg_wrapping_add(s0, x * *w0++), s1 = tg_wrapping_add(s1, x * *w1++);
    s2 = tg_wrapping_add(s2, x * *w2++), s3 = tg_wrapping_add(s3, x * *w3++);
  }
  sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
}

/* One step along the depth, for the sums s0 to s3 of one channel and perhaps t0 to t3 of the next.
 */
#define TG_PIXEL_STEP(k, pixel, has_two)                     \
  do {                                                       \
    const int32_t x = values[(k)*TG_BLOCK_PIXELS + (pixel)]; \
    TG_ADD_PRODUCT(s##pixel, x, w);                          \
    if (has_two) TG_ADD_PRODUCT(t##pixel, x, v);             \
    TG_KEEP_ORDER();                                         \
  } while (0)
#define TG_TILE_STEP(k, has_two)                               \
  do {                                                         \
    const int32_t w = weight[k], v = (has_two) ? other[k] : 0; \
    TG_PIXEL_STEP(k, 0, has_two);                              \
    TG_PIXEL_STEP(k, 1, has_two);                              \
    TG_PIXEL_STEP(k, 2, has_two);                              \
    TG_PIXEL_STEP(k, 3, has_two);                              \
  } while (0)

TG_INLINE void tg_tile_channels(const tg_any_int16* values, const int8_t* weight, int32_t step,
                                int32_t depth, int32_t* sums, int has_two) {
  const int8_t* other = weight + (has_two ? step : 0);
  const int8_t* const end = weight + depth;
  int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0, t0 = 0, t1 = 0, t2 = 0, t3 = 0;
  for (const int8_t* const last = weight + (depth & ~7); weight != last;
       weight += 8, other += 8, values += 8 * TG_BLOCK_PIXELS) {
    TG_UNROLL
    for (int k = 0; k < 8; ++k) TG_TILE_STEP(k, has_two);
  }
  for (; weight != end; ++weight, ++other, values += TG_BLOCK_PIXELS) TG_TILE_STEP(0, has_two);
  tg_put_sums(sums, s0, s1, s2, s3);
  if (has_two) tg_put_sums(sums + 1, t0, t1, t2, t3);
}

/* With 14 registers or more, two channels share each load of an input. */
#if (defined(__riscv) && !defined(__riscv_32e)) || defined(__thumb2__) || UINTPTR_MAX > 0xFFFFFFFF
#define TG_HAS_MANY_REGISTERS 1
#else
#define TG_HAS_MANY_REGISTERS 0
#endif

TG_KERNEL void tg_widened_tile_products(const void* tile, const int8_t* weights, int32_t step,
                                        int32_t depth, int32_t channels, int32_t* sums) {
  const int32_t* const end = sums + channels;
  for (; TG_HAS_MANY_REGISTERS && end - sums >= 2; sums += 2, weights += 2 * step)
    tg_tile_channels((const tg_any_int16*)tile, weights, step, depth, sums, 1);
  for (; sums != end; ++sums, weights += step)
    tg_tile_channels((const tg_any_int16*)tile, weights, step, depth, sums, 0);
}
#define tg_tile_products(tile, weights, step, depth, channels, sums, width) \
  tg_widened_tile_products(tile, weights, step, depth, channels, sums)

typedef struct {
  int32_t input_zero, weight_zero;
  int32_t s0, s1, s2, s3;
} tg_lanes;

static inline tg_lanes tg_empty_lanes(int32_t input_zero, int32_t weight_zero) {
  const tg_lanes lanes = {input_zero, weight_zero, 0, 0, 0, 0};
  return lanes;
}

#define TG_LANE_STEP(lane)                                                                   \
  TG_ADD_PRODUCT(lanes->s##lane,                                                             \
                 width == 1 ? in[lane] - lanes->input_zero : tg_get(in, TG_MCU_INT16, lane), \
                 weights[lane] - (width == 1 ? lanes->weight_zero : 0));                     \
  TG_KEEP_ORDER();

TG_INLINE void tg_add_tap(tg_lanes* lanes, const int8_t* in, const int8_t* weights, int32_t width){
    TG_LANE_STEP(0) TG_LANE_STEP(1) TG_LANE_STEP(2) TG_LANE_STEP(3)}

TG_INLINE void tg_store_lanes(const tg_lanes* lanes, int32_t* sums) {
  sums[0] = lanes->s0, sums[1] = lanes->s1, sums[2] = lanes->s2, sums[3] = lanes->s3;
}

/* Doubling such a fraction wraps it by -2^32, which lowers the product's high word by `x`, so `x`
 * is added back. The low word's top bit rounds. */
TG_INLINE int32_t tg_multiply_normal(int32_t x, int32_t fraction) {
  const int32_t doubled = (int32_t)((uint32_t)fraction * 2U);
#if defined(__thumb__) && !defined(__thumb2__)
  /* With no long multiplication, four short ones are much quicker than the compiler's routine. */
  const uint32_t x_low = (uint16_t)x, low = (uint16_t)doubled;
  const int32_t first = (x >> 16) * (int32_t)low + (int32_t)(x_low * low >> 16);
  const int32_t second = (doubled >> 16) * (int32_t)x_low + (first & 0xFFFF) + 0x8000;
  return (x >> 16) * (doubled >> 16) + (first >> 16) + (second >> 16) + x;
#else
  const int64_t product = (int64_t)x * doubled;
  return (int32_t)((uint32_t)(product >> 32) + ((uint32_t)product >> 31) + (uint32_t)x);
#endif
}

TG_INLINE int8_t tg_halve_to_int8(int32_t x) {
#if defined(__GNUC__) && defined(__thumb2__)
  __asm__("ssat %0, #8, %0, asr #1" : "+r"(x));
  return (int8_t)x;
#else
  return (int8_t)tg_clamp(x >> 1, -128, 127);
#endif
}

#include "embedded/kernels/simd/scalar.h"

#endif
