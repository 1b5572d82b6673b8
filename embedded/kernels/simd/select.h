/* Chooses the inner loops by what the compiler targets. TG_PORTABLE forces plain C. A `width` is
 * the bytes of an input: 1 or 2. Each version defines:
 *
 * tg_move              copies bytes forward, so the target may lie below an overlapping source
 * tg_pack              puts one pixel's inputs into its lane of a tile
 * tg_tile_products     the sums of a tile with each of some rows of weights, as a block
 * tg_dots              the sums of one row of inputs with TG_ROWS rows of weights
 * tg_lanes             the depthwise sums of TG_LANES neighbouring channels, with tg_empty_lanes,
 *                      tg_add_tap and tg_store_lanes
 * tg_requantize_block  a block to int8, under TG_ROUND_TWICE
 * tg_round_block       a block to int16 with no zero point: the high word of each sum times its
 *                      fraction, shifted right by minus its exponent, ties up
 * tg_scale_row         one pixel's sums to any integer type, under TG_ROUND_TWICE
 * tg_combine_rows      a sum or a product of two rows, under TG_ROUND_TWICE with multipliers that
 * pass tg_is_small */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_SELECT_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_SELECT_H

#if defined(TG_PORTABLE) || !defined(__GNUC__) || !defined(__thumb2__)
#include "embedded/kernels/simd/portable.h"
#elif defined(__ARM_FEATURE_MVE)
#include "embedded/kernels/simd/helium.h"
#elif defined(__ARM_FEATURE_SIMD32) && defined(__ARM_FEATURE_UNALIGNED)
#include "embedded/kernels/simd/dsp.h"
#else
#include "embedded/kernels/simd/portable.h"
#endif

/* Enough for a tile of any version, so that one arena size serves them all. */
static inline int32_t tg_tile_bytes(int32_t depth, int32_t width) {
  const int32_t widened = width == 1 ? (depth + 3) / 4 * 8 : (depth + 7) / 8 * 16;
  return TG_BLOCK_PIXELS * (widened > 16 ? widened : 16);
}

#endif
