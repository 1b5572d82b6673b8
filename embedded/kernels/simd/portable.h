/* The int8 inner loops in plain C. A tile is its four rows, one after another. */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_PORTABLE_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_PORTABLE_H

#include "embedded/kernels/simd/shared.h"

#define TG_LANES 1

static inline void tg_move(int8_t* to, const int8_t* from, int32_t count) {
  for (int32_t i = 0; i < count; ++i) to[i] = from[i];
}

static inline void tg_pack(void* tile, int32_t lane, const int8_t* row, int32_t depth) {
  tg_move((int8_t*)tile + lane * depth, row, depth);
}

static inline int32_t tg_dot(const int8_t* a, const int8_t* b, int32_t depth) {
  int32_t sum = 0;
  for (int32_t i = 0; i < depth; ++i) sum = tg_wrapping_add(sum, a[i] * b[i]);
  return sum;
}

static inline void tg_tile_products(const void* tile, const int8_t* weights, int32_t depth,
                                    int32_t channels, int32_t* sums) {
  const int8_t* rows = (const int8_t*)tile;
  for (int32_t channel = 0; channel < channels; ++channel, weights += depth, ++sums) {
    int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    for (int32_t i = 0; i < depth; ++i) {
      s0 = tg_wrapping_add(s0, weights[i] * rows[i]);
      s1 = tg_wrapping_add(s1, weights[i] * rows[depth + i]);
      s2 = tg_wrapping_add(s2, weights[i] * rows[2 * depth + i]);
      s3 = tg_wrapping_add(s3, weights[i] * rows[3 * depth + i]);
    }
    tg_put_sums(sums, s0, s1, s2, s3);
  }
}

typedef struct {
  int32_t input_zero, weight_zero;
  int32_t sum;
} tg_lanes;

static inline tg_lanes tg_empty_lanes(int32_t input_zero, int32_t weight_zero) {
  const tg_lanes lanes = {input_zero, weight_zero, 0};
  return lanes;
}

static inline void tg_add_tap(tg_lanes* lanes, const int8_t* in, const int8_t* weights) {
  lanes->sum =
      tg_wrapping_add(lanes->sum, (*in - lanes->input_zero) * (*weights - lanes->weight_zero));
}

static inline void tg_store_lanes(const tg_lanes* lanes, int32_t* sums) { *sums = lanes->sum; }

static inline void tg_requantize_block(const tg_block* block, const tg_output* output,
                                       int8_t* out) {
  for (int32_t i = 0; i < block->channels; ++i) tg_requantize_channel(block, i, output, out);
}

static inline void tg_add_rows(const tg_binary* op, const int8_t* a, const int8_t* b, int8_t* out,
                               int32_t count) {
  tg_add_pairs(op, a, b, out, count);
}

#endif
