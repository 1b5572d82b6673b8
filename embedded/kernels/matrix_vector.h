/* Pointwise convolutions in one group, of too few pixels to fill a tile: fully connected layers and
 * the gates of recurrent ones. They take what fast_convolution.h takes, except that `constants` has
 * only `op->multipliers` fractions and exponents. Scratch: one row of a block, and room for the
 * widened rows of 4-bit weights. */
#ifndef TEGULA_EMBEDDED_KERNELS_MATRIX_VECTOR_H
#define TEGULA_EMBEDDED_KERNELS_MATRIX_VECTOR_H

#include "embedded/kernels/fast_convolution.h"

/* The last rows may overlap those before. With too few for that, each is taken TG_ROWS times. */
TG_INLINE void tg_row_sums(const int8_t* in, const int8_t* weights, int32_t step, int32_t depth,
                           int32_t count, int32_t* sums, int32_t width) {
  if (TG_RARELY(count < TG_ROWS)) {
    for (int32_t i = 0; i < count; ++i) tg_dots(in, weights + i * step, 0, depth, sums + i, width);
    return;
  }
  int32_t* const last = sums + count - TG_ROWS;
  do {
    tg_dots(in, weights, step, depth, sums, width);
    sums += TG_ROWS, weights += TG_ROWS * step;
  } while (sums <= last);
  if (sums != last + TG_ROWS) tg_dots(in, weights - (sums - last) * step, step, depth, last, width);
}

TG_KERNEL void tg_int8_row_sums(const int8_t* in, const int8_t* weights, int32_t step,
                                int32_t depth, int32_t count, int32_t* sums) {
  tg_row_sums(in, weights, step, depth, count, sums, 1);
}

TG_KERNEL void tg_int16_row_sums(const int8_t* in, const int8_t* weights, int32_t step,
                                 int32_t depth, int32_t count, int32_t* sums) {
  tg_row_sums(in, weights, step, depth, count, sums, 2);
}

/* With a `type`, it is for int8 inputs and weights under TG_ROUND_TWICE. With -1 it is for all
 * else. */
TG_INLINE void tg_convolve_rows_with(int32_t type, const tg_convolution* op, const int8_t* in,
                                     const int8_t* weights, const int32_t* constants, void* out,
                                     void* scratch) {
  const int32_t depth = op->window.in_channels, channels = op->window.out_channels;
  const int32_t width = type >= 0 ? 1 : TG_WIDTH_OF(op);
  int32_t* const sums = (int32_t*)scratch;
  tg_row row = {sums, 0, 0, 0, 0, op->multipliers > 1};
  for (int32_t pixel = 0, at = 0; pixel < op->window.pixels; ++pixel, in += depth * width) {
    const int32_t term = tg_row_term(in, depth, op->weight_zero);
    for (int32_t channel = 0; channel < channels; channel += row.count, at += row.count) {
      row.count = tg_least(channels - channel, TG_BLOCK_CHANNELS);
      row.biases = constants + channel;
      row.fractions = constants + channels + channel * row.step;
      row.exponents = row.fractions + op->multipliers;
      if (type < 0 && op->is_4_bits) {
        int8_t* const rows = (int8_t*)scratch + TG_BLOCK_ROW_BYTES;
        row.count = tg_least(row.count, TG_WIDENED_ROWS);
        tg_widen_rows(weights, depth, channel, row.count, rows);
        (width == 1 ? tg_int8_row_sums : tg_int16_row_sums)(in, rows, tg_widened_row_bytes(depth),
                                                            depth, row.count, sums);
        for (int32_t i = 0; i < row.count; ++i) sums[i] >>= 4;
      } else {
        (width == 1 ? tg_int8_row_sums : tg_int16_row_sums)(in, weights + channel * depth, depth,
                                                            depth, row.count, sums);
      }
      for (int32_t i = 0; term != 0 && i < row.count; ++i) sums[i] = tg_wrapping_add(sums[i], term);
      if (type >= 0) {
        tg_scale_row(&row, &op->output,
                     (int8_t*)out + at * (type == TG_MCU_INT8    ? 1
                                          : type == TG_MCU_INT16 ? 2
                                                                 : 4),
                     type);
        continue;
      }
      for (int32_t i = 0; i < row.count; ++i) {
        tg_store(out, op->output.type, at + i,
                 tg_output_of(&op->output, tg_wrapping_add(sums[i], row.biases[i]),
                              row.fractions[i * row.step], row.exponents[i * row.step]));
      }
    }
  }
}

TG_CONVOLUTION(tg_convolve_rows, tg_convolve_rows_with, TG_MCU_INT8)
TG_CONVOLUTION(tg_convolve_rows_to_int16, tg_convolve_rows_with, TG_MCU_INT16)
TG_CONVOLUTION(tg_convolve_rows_to_int32, tg_convolve_rows_with, TG_MCU_INT32)
TG_CONVOLUTION(tg_convolve_rows_any, tg_convolve_rows_with, -1)

#endif
