/* The inner loops for Helium, the vector extension of Cortex-M55 and M85. For every sixteen
 * bytes along the depth, a tile has one vector per pixel; the last is padded with zeros. */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_HELIUM_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_HELIUM_H

#include <arm_mve.h>

#include "embedded/kernels/simd/shared.h"

#define TG_HAS_HELIUM 1
#define TG_LANES 8
#define TG_ROWS 4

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

TG_INLINE void tg_pack(void* tile, int32_t lane, const int8_t* row, int32_t depth, int32_t width) {
  int8_t* to = (int8_t*)tile + 16 * lane;
  for (depth *= width; depth > 16; depth -= 16, row += 16, to += 16 * TG_BLOCK_PIXELS) {
    vstrbq_s8(to, vldrbq_s8(row));
  }
  vstrbq_s8(to, vldrbq_z_s8(row, vctp8q((uint32_t)depth)));
}

/* `bits` is that of an input. `load` gives a vector of as many weights, and `bytes` is their count.
 */
/* clang-format off */
#define TG_HELIUM_ROW(bits, load, bytes, row)   \
  load " q1, [%[w" row "]], #" bytes "\n"       \
  "vmladava.s" bits " %[s" row "], q0, q1\n"
#define TG_HELIUM_DOTS(bits, load_inputs, load, bytes)                                        \
  __asm__("dlstp." bits " lr, %[depth]\n"                                                     \
          "1:" load_inputs " q0, [%[in]], #16\n"                                              \
          TG_HELIUM_ROW(bits, load, bytes, "0") TG_HELIUM_ROW(bits, load, bytes, "1")         \
          TG_HELIUM_ROW(bits, load, bytes, "2") TG_HELIUM_ROW(bits, load, bytes, "3")         \
          "letp lr, 1b"                                                                       \
          : [s0] "+&Te"(s0), [s1] "+&Te"(s1), [s2] "+&Te"(s2), [s3] "+&Te"(s3),               \
            [in] "+&r"(in), [w0] "+&l"(weights), [w1] "+&l"(w1), [w2] "+&l"(w2), [w3] "+&l"(w3) \
          : [depth] "r"(depth)                                                                \
          : "lr", "q0", "q1", "memory")

#define TG_HELIUM_PIXEL(multiply, sum) \
  "vldrb.u8 q1, [%[vectors]], #16\n"   \
  multiply " %[" sum "], q0, q1\n"
#define TG_HELIUM_TURN(multiply, load, bytes)                     \
  load " q0, [%[weight]], #" bytes "\n"                           \
  TG_HELIUM_PIXEL(multiply, "s0") TG_HELIUM_PIXEL(multiply, "s1") \
  TG_HELIUM_PIXEL(multiply, "s2") TG_HELIUM_PIXEL(multiply, "s3")
#define TG_HELIUM_TILE(name, bits, load, bytes)                                              \
  TG_KERNEL void name(const void* tile, const int8_t* weights, int32_t step, int32_t depth,  \
                      int32_t channels, int32_t* sums) {                                     \
    const int32_t more_turns = (int32_t)((uint32_t)(depth - 1) / bytes);                     \
    for (const int32_t* const last = sums + channels; sums != last; ++sums, weights += step) { \
      int32_t s0, s1, s2, s3;                                                                \
      const void* vectors = tile;                                                            \
      const int8_t* weight = weights;                                                        \
      __asm__(TG_HELIUM_TURN("vmladav.s" bits, load, #bytes)                                 \
              "wls lr, %[turns], 2f\n"                                                       \
              "1:" TG_HELIUM_TURN("vmladava.s" bits, load, #bytes)                           \
              "le lr, 1b\n"                                                                  \
              "2:"                                                                           \
              : [s0] "=&Te"(s0), [s1] "=&Te"(s1), [s2] "=&Te"(s2), [s3] "=&Te"(s3),          \
                [vectors] "+&r"(vectors), [weight] "+&l"(weight)                             \
              : [turns] "r"(more_turns)                                                      \
              : "lr", "q0", "q1", "memory");                                                 \
      tg_put_sums(sums, s0, s1, s2, s3);                                                     \
    }                                                                                        \
  }
TG_HELIUM_TILE(tg_tile_products_of_int8, "8", "vldrb.u8", 16)
TG_HELIUM_TILE(tg_tile_products_of_int16, "16", "vldrb.s16", 8)
/* clang-format on */

#define tg_tile_products(tile, weights, step, depth, channels, sums, width)                  \
  ((width) == 1 ? tg_tile_products_of_int8 : tg_tile_products_of_int16)(tile, weights, step, \
                                                                        depth, channels, sums)

TG_INLINE void tg_dots(const int8_t* in, const int8_t* weights, int32_t step, int32_t depth,
                       int32_t* sums, int32_t width) {
  const int8_t *w1 = weights + step, *w2 = w1 + step, *w3 = w2 + step;
  int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0;
  if (width == 1) {
    TG_HELIUM_DOTS("8", "vldrb.u8", "vldrb.u8", "16");
  } else {
    TG_HELIUM_DOTS("16", "vldrh.u16", "vldrb.s16", "8");
  }
  sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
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
/* clang-format off */
#define TG_HELIUM_TAP(load_both)                                                      \
  __asm__(load_both                                                                   \
          "vmullb.s16 q2, q0, q1\n"                                                   \
          "vadd.i32 %q[even], %q[even], q2\n"                                         \
          "vmullt.s16 q2, q0, q1\n"                                                   \
          "vadd.i32 %q[odd], %q[odd], q2"                                             \
          : [even] "+&w"(lanes->even), [odd] "+&w"(lanes->odd)                        \
          : [in] "l"(in), [weights] "l"(weights), [input_zero] "w"(lanes->input_zero), \
            [weight_zero] "w"(lanes->weight_zero)                                     \
          : "q0", "q1", "q2", "memory")
/* clang-format on */

TG_INLINE void tg_add_tap(tg_lanes* lanes, const int8_t* in, const int8_t* weights, int32_t width) {
  if (width == 1) {
    TG_HELIUM_TAP(
        "vldrb.s16 q0, [%[in]]\nvsub.i16 q0, q0, %q[input_zero]\n"
        "vldrb.s16 q1, [%[weights]]\nvsub.i16 q1, q1, %q[weight_zero]\n");
  } else {
    TG_HELIUM_TAP("vldrh.u16 q0, [%[in]]\nvldrb.s16 q1, [%[weights]]\n");
  }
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

/* The rest take four values at a time, of which only the first `count` need exist. */

TG_INLINE int32x4_t tg_get_lanes(const void* array, int32_t type, int32_t i, int32_t count) {
  const mve_pred16_t wanted = vctp32q((uint32_t)count);
  if (type == TG_MCU_INT8)
    return count >= 4 ? vldrbq_s32((const int8_t*)array + i)
                      : vldrbq_z_s32((const int8_t*)array + i, wanted);
  if (type == TG_MCU_INT16)
    return count >= 4 ? vldrhq_s32((const int16_t*)array + i)
                      : vldrhq_z_s32((const int16_t*)array + i, wanted);
  return count >= 4 ? vldrwq_s32((const int32_t*)array + i)
                    : vldrwq_z_s32((const int32_t*)array + i, wanted);
}

TG_INLINE void tg_put_lanes(void* array, int32_t type, int32_t i, int32_t count, int32x4_t x) {
  const mve_pred16_t wanted = vctp32q((uint32_t)count);
  if (type == TG_MCU_INT8)
    count >= 4 ? vstrbq_s32((int8_t*)array + i, x) : vstrbq_p_s32((int8_t*)array + i, x, wanted);
  if (type == TG_MCU_INT16)
    count >= 4 ? vstrhq_s32((int16_t*)array + i, x) : vstrhq_p_s32((int16_t*)array + i, x, wanted);
  if (type == TG_MCU_INT32)
    count >= 4 ? vstrwq_s32((int32_t*)array + i, x) : vstrwq_p_s32((int32_t*)array + i, x, wanted);
}

/* Runs the statement for each whole vector from `i` on, and then for the rest. `lanes` is how many.
 */
#define TG_EACH_VECTOR(count, statement) \
  do {                                   \
    int32_t i = 0;                       \
    for (; i + 4 <= (count); i += 4) {   \
      const int32_t lanes = 4;           \
      statement;                         \
    }                                    \
    const int32_t lanes = (count)&3;     \
    if (lanes > 0) statement;            \
  } while (0)

TG_INLINE void tg_round_lanes(const tg_block* block, int32_t i, int32_t lanes, int32_t low,
                              int32_t high, tg_any_int16* out) {
  const int32_t step = block->step;
  const int32x4_t bias = tg_get_lanes(block->biases, TG_MCU_INT32, i, lanes);
  const int32x4_t fraction = tg_get_lanes(block->biases, TG_MCU_INT32, step + i, lanes);
  const int32x4_t exponent = tg_get_lanes(block->biases, TG_MCU_INT32, 2 * step + i, lanes);
  const int32_t* sums = block->sums + i;
  for (int32_t left = block->pixels; left > 0; --left, sums += TG_BLOCK_CHANNELS, out += step) {
    const int32x4_t scaled =
        vrshlq_s32(vmulhq_s32(vaddq_s32(vldrwq_s32(sums), bias), fraction), exponent);
    tg_put_lanes(out, TG_MCU_INT16, i, lanes, tg_clamp_lanes(scaled, low, high));
  }
}

TG_KERNEL void tg_round_block(const tg_block* given, const tg_output* output, tg_any_int16* out) {
  const tg_block block = *given;
  const int32_t low = output->low, high = output->high;
  TG_EACH_VECTOR(block.channels, tg_round_lanes(&block, i, lanes, low, high, out));
}

TG_INLINE void tg_scale_lanes(const tg_row* row, const tg_scales* scales, const tg_output* output,
                              void* out, int32_t type, int32_t i, int32_t lanes) {
  const int32x4_t sums =
      vaddq_s32(vldrwq_s32(row->sums + i), tg_get_lanes(row->biases, TG_MCU_INT32, i, lanes));
  const int32x4_t steps = vaddq_n_s32(tg_rescale_lanes(sums, scales), output->zero_point);
  tg_put_lanes(out, type, i, lanes, tg_clamp_lanes(steps, output->low, output->high));
}

TG_INLINE void tg_scale_row(const tg_row* given, const tg_output* given_output, void* out,
                            int32_t type) {
  const tg_row row = *given;
  const tg_output output = *given_output;
  tg_scales scales = tg_scales_of(vdupq_n_s32(*row.fractions), vdupq_n_s32(*row.exponents));
  if (row.step == 0) {
    TG_EACH_VECTOR(row.count, tg_scale_lanes(&row, &scales, &output, out, type, i, lanes));
    return;
  }
  TG_EACH_VECTOR(row.count,
                 (scales = tg_scales_of(tg_get_lanes(row.fractions, TG_MCU_INT32, i, lanes),
                                        tg_get_lanes(row.exponents, TG_MCU_INT32, i, lanes)),
                  tg_scale_lanes(&row, &scales, &output, out, type, i, lanes)));
}

/* For a multiplier that passes tg_is_small. */
TG_INLINE int32x4_t tg_rescale_side(const tg_binary* op, int side, int32x4_t x) {
  const int32x4_t product = vqrdmulhq_n_s32(x, op->fractions[side]);
  const int32x4_t correction =
      vshrq_n_s32(vandq_s32(product, vdupq_n_s32(op->exponents[side])), 31);
  return vrshlq_n_s32(vaddq_s32(product, correction), op->exponents[side]);
}

TG_INLINE void tg_combine_lanes(const tg_binary* op, int32_t kind, const void* a, const void* b,
                                int32_t in_type, void* out, int32_t out_type, int32_t i,
                                int32_t lanes) {
  const int32x4_t x = vsubq_n_s32(tg_get_lanes(a, in_type, i, lanes), op->zero_points[0]);
  const int32x4_t y = vsubq_n_s32(tg_get_lanes(b, in_type, i, lanes), op->zero_points[1]);
  const int32x4_t raw = kind == TG_BINARY_ADD
                            ? vaddq_s32(tg_rescale_side(op, 0, vshlq_r_s32(x, op->headroom_bits)),
                                        tg_rescale_side(op, 1, vshlq_r_s32(y, op->headroom_bits)))
                            : vmulq_s32(x, y);
  const int32x4_t steps = vaddq_n_s32(tg_rescale_side(op, 2, raw), op->zero_points[2]);
  tg_put_lanes(out, out_type, i, lanes, tg_clamp_lanes(steps, op->low, op->high));
}

TG_INLINE void tg_combine_rows(const tg_binary* op, int32_t kind, const void* a, const void* b,
                               int32_t in_type, void* out, int32_t out_type, int32_t count) {
  TG_EACH_VECTOR(count, tg_combine_lanes(op, kind, a, b, in_type, out, out_type, i, lanes));
}

#endif
