/* Chooses the int8 inner loops by what the compiler targets. TG_PORTABLE forces plain C.
 * Each version defines:
 *
 * tg_move              copies bytes forward, so the target may lie below an overlapping source
 * tg_pack              puts one pixel's values into its lane of a tile
 * tg_tile_products     the sums of a tile with each of some rows of weights, as a block
 * tg_dot               the sum of products of two rows
 * tg_lanes             the depthwise sums of TG_LANES neighbouring channels, with tg_empty_lanes,
 *                      tg_add_tap and tg_store_lanes
 * tg_requantize_block  a block to int8, under TG_ROUND_TWICE
 * tg_add_rows          TG_BINARY_ADD of int8, under TG_ROUND_TWICE */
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
static inline int32_t tg_tile_bytes(int32_t depth) {
  const int32_t widened = (depth + 3) / 4 * 8;
  return TG_BLOCK_PIXELS * (widened > 16 ? widened : 16);
}

#endif
