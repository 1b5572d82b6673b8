/* The int8 inner loops for Helium, the vector extension of Cortex-M55 and M85. For every sixteen
 * values along the depth, a tile has one vector per pixel; the last is padded with zeros. */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_HELIUM_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_HELIUM_H

#include <arm_mve.h>

#include "embedded/kernels/simd/shared.h"

#define TG_LANES 8

static inline void tg_move(int8_t* to, const int8_t* from, int32_t count) {
  __asm__ volatile(
      "wlstp.8 lr, %[count], 2f\n"
      "1: vldrb.u8 q0, [%[from]], #16\n"
      "vstrb.8 q0, [%[to]], #16\n"
      "letp lr, 1b\n"
      "2:"
      : [to] "+&r"(to), [from] "+&r"(from)
      : [count] "r"(count)
      : "lr", "q0", "memory");
}

static inline void tg_pack(void* tile, int32_t lane, const int8_t* row, int32_t depth) {
  int8_t* to = (int8_t*)tile + 16 * lane;
  for (; depth > 16; depth -= 16, row += 16, to += 16 * TG_BLOCK_PIXELS) {
    vstrbq_s8(to, vldrbq_s8(row));
  }
  vstrbq_s8(to, vldrbq_z_s8(row, vctp8q((uint32_t)depth)));
}

static inline int32_t tg_dot(const int8_t* a, const int8_t* b, int32_t depth) {
  int32_t sum = 0;
  __asm__(
      "dlstp.8 lr, %[depth]\n"
      "1: vldrb.u8 q0, [%[a]], #16\n"
      "vldrb.u8 q1, [%[b]], #16\n"
      "vmladava.s8 %[sum], q0, q1\n"
      "letp lr, 1b"
      : [sum] "+&Te"(sum), [a] "+&r"(a), [b] "+&r"(b)
      : [depth] "r"(depth)
      : "lr", "q0", "q1", "memory");
  return sum;
}

/* clang-format off */
#define TG_HELIUM_PIXEL(multiply, sum) \
  "vldrb.u8 q1, [%[vectors]], #16\n"   \
  multiply " %[" sum "], q0, q1\n"
#define TG_HELIUM_TURN(multiply)                                  \
  "vldrb.u8 q0, [%[weight]], #16\n"                               \
  TG_HELIUM_PIXEL(multiply, "s0") TG_HELIUM_PIXEL(multiply, "s1") \
  TG_HELIUM_PIXEL(multiply, "s2") TG_HELIUM_PIXEL(multiply, "s3")
/* clang-format on */

TG_KERNEL void tg_tile_products(const void* tile, const int8_t* weights, int32_t depth,
                                int32_t channels, int32_t* sums) {
  const int32_t more_turns = (depth - 1) >> 4;
  for (const int32_t* const last = sums + channels; sums != last; ++sums, weights += depth) {
    int32_t s0, s1, s2, s3;
    const void* vectors = tile;
    const int8_t* weight = weights;
    /* clang-format off */
    __asm__(TG_HELIUM_TURN("vmladav.s8")
            "wls lr, %[turns], 2f\n"
            "1:" TG_HELIUM_TURN("vmladava.s8")
            "le lr, 1b\n"
            "2:"
            : [s0] "=&Te"(s0), [s1] "=&Te"(s1), [s2] "=&Te"(s2), [s3] "=&Te"(s3),
              [vectors] "+&r"(vectors), [weight] "+&r"(weight)
            : [turns] "r"(more_turns)
            : "lr", "q0", "q1", "memory");
    /* clang-format on */
    tg_put_sums(sums, s0, s1, s2, s3);
  }
}

/* A widening multiply takes the even channels or the odd ones. */
typedef struct {
  int16x8_t input_zero, weight_zero;
  int32x4_t even, odd;
} tg_lanes;

static inline tg_lanes tg_empty_lanes(int32_t input_zero, int32_t weight_zero) {
  const tg_lanes lanes = {vdupq_n_s16((int16_t)input_zero), vdupq_n_s16((int16_t)weight_zero),
                          vdupq_n_s32(0), vdupq_n_s32(0)};
  return lanes;
}

/* With intrinsics, GCC interleaves the taps and runs out of vector registers. */
static inline void tg_add_tap(tg_lanes* lanes, const int8_t* in, const int8_t* weights) {
  __asm__(
      "vldrb.s16 q0, [%[in]]\n"
      "vsub.i16 q0, q0, %q[input_zero]\n"
      "vldrb.s16 q1, [%[weights]]\n"
      "vsub.i16 q1, q1, %q[weight_zero]\n"
      "vmullb.s16 q2, q0, q1\n"
      "vadd.i32 %q[even], %q[even], q2\n"
      "vmullt.s16 q2, q0, q1\n"
      "vadd.i32 %q[odd], %q[odd], q2"
      : [even] "+&w"(lanes->even), [odd] "+&w"(lanes->odd)
      : [in] "l"(in), [weights] "l"(weights), [input_zero] "w"(lanes->input_zero),
        [weight_zero] "w"(lanes->weight_zero)
      : "q0", "q1", "q2", "memory");
}

static inline void tg_store_lanes(const tg_lanes* lanes, int32_t* sums) {
  const uint32x4_t every_other = vidupq_n_u32(0, 2);
  vstrwq_scatter_shifted_offset_s32(sums, every_other, lanes->even);
  vstrwq_scatter_shifted_offset_s32(sums + 1, every_other, lanes->odd);
}

/* Four multipliers: the exponent is split into its positive and its negative part. */
typedef struct {
  int32x4_t fraction, left, right;
} tg_scales;

static inline tg_scales tg_scales_of(int32x4_t fraction, int32x4_t exponent) {
  const tg_scales scales = {fraction, vmaxq_s32(exponent, vdupq_n_s32(0)),
                            vminq_s32(exponent, vdupq_n_s32(0))};
  return scales;
}

/* The rounding shift rounds ties up, so 1 is first subtracted from negative values that shift
 * right. */
static inline int32x4_t tg_rescale_lanes(int32x4_t x, const tg_scales* scales) {
  const int32x4_t product = vqrdmulhq_s32(vshlq_s32(x, scales->left), scales->fraction);
  const int32x4_t correction = vshrq_n_s32(vandq_s32(product, scales->right), 31);
  return vrshlq_s32(vaddq_s32(product, correction), scales->right);
}

static inline int32x4_t tg_clamp_lanes(int32x4_t x, int32_t low, int32_t high) {
  return vminq_s32(vmaxq_s32(x, vdupq_n_s32(low)), vdupq_n_s32(high));
}

TG_KERNEL void tg_requantize_block(const tg_block* block, const tg_output* output, int8_t* out) {
  const int32_t step = block->step, pixels = block->pixels, channels = block->channels;
  const int32_t zero_point = output->zero_point, low = output->low, high = output->high;
  int32_t i = 0;
  for (; i + 4 <= channels; i += 4) {
    const int32_t* constants = block->biases + i;
    const int32x4_t bias = vldrwq_s32(constants);
    const tg_scales scales =
        tg_scales_of(vldrwq_s32(constants + step), vldrwq_s32(constants + 2 * step));
    const int32_t* sums = block->sums + i;
    int8_t* to = out + i;
    for (int32_t left = pixels; left > 0; --left, sums += TG_BLOCK_CHANNELS, to += step) {
      const int32x4_t scaled = tg_rescale_lanes(vaddq_s32(vldrwq_s32(sums), bias), &scales);
      vstrbq_s32(to, tg_clamp_lanes(vaddq_n_s32(scaled, zero_point), low, high));
    }
  }
  for (; i < channels; ++i) tg_requantize_channel(block, i, output, out);
}

static inline int32x4_t tg_rescale_side(const tg_binary* op, int side, int32x4_t x) {
  const tg_scales scales =
      tg_scales_of(vdupq_n_s32(op->fractions[side]), vdupq_n_s32(op->exponents[side]));
  return tg_rescale_lanes(x, &scales);
}

static inline int32x4_t tg_align_lanes(const tg_binary* op, int side, const int8_t* values) {
  const int32x4_t steps = vsubq_n_s32(vldrbq_s32(values), op->zero_points[side]);
  return tg_rescale_side(op, side, vshlq_r_s32(steps, op->headroom_bits));
}

static inline void tg_add_rows(const tg_binary* op, const int8_t* a, const int8_t* b, int8_t* out,
                               int32_t count) {
  int32_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const int32x4_t sum = vaddq_s32(tg_align_lanes(op, 0, a + i), tg_align_lanes(op, 1, b + i));
    const int32x4_t result = vaddq_n_s32(tg_rescale_side(op, 2, sum), op->zero_points[2]);
    vstrbq_s32(out + i, tg_clamp_lanes(result, op->low, op->high));
  }
  tg_add_pairs(op, a + i, b + i, out + i, count - i);
}

#endif
