/* The fast convolutions of int8 data whose sums fit 32 bits. Each accumulates a block of sums at
 * the start of its scratch, and then turns it into outputs. `constants` has every channel's bias,
 * then the fractions, then the exponents. */
#ifndef TEGULA_EMBEDDED_KERNELS_INT8_CONVOLUTION_H
#define TEGULA_EMBEDDED_KERNELS_INT8_CONVOLUTION_H

#include "embedded/kernels/convolution.h"
#include "embedded/kernels/simd/select.h"

#define TG_BLOCK_ROW_BYTES (TG_BLOCK_CHANNELS * 4)

/* An epilogue: turns a block of sums into outputs, the first of which is element `at`. */
typedef void tg_finish(const tg_block* block, const tg_output* output, void* out, int32_t at);

/* For int8 under TG_ROUND_TWICE. */
static inline void tg_finish_usual(const tg_block* block, const tg_output* output, void* out,
                                   int32_t at) {
  tg_requantize_block(block, output, (int8_t*)out + at);
}

static inline void tg_finish_any(const tg_block* block, const tg_output* output, void* out,
                                 int32_t at) {
  const int32_t step = block->step;
  for (int32_t pixel = 0; pixel < block->pixels; ++pixel, at += step) {
    for (int32_t i = 0; i < block->channels; ++i) {
      const int32_t* constants = block->biases + i;
      const int32_t sum = tg_wrapping_add(block->sums[pixel * TG_BLOCK_CHANNELS + i], *constants);
      tg_store(out, output->type, at + i,
               tg_output_of(output, sum, constants[step], constants[2 * step]));
    }
  }
}

/* What the weights' zero point adds to every sum over this row of inputs. */
static inline int32_t tg_row_term(const int8_t* row, int32_t depth, int32_t weight_zero) {
  int32_t sum = 0;
  if (weight_zero == 0) return 0;
  for (int32_t i = 0; i < depth; ++i) sum = tg_wrapping_add(sum, row[i] * -weight_zero);
  return sum;
}

/* Copies one group's inputs under one pixel's window into `row`. Padding becomes the zero point. */
static inline void tg_gather_patch(const tg_convolution* op, const tg_pixel* pixel,
                                   const int8_t* in, int32_t channels, int8_t* row) {
  const tg_window* window = &op->window;
  const tg_patch patch = tg_patch_of(window, pixel);
  const int32_t line = window->x.size * channels;
  if (patch.rows.count < window->y.size || patch.columns.count < window->x.size) {
    const int8_t zero = (int8_t)op->input_zero;
    for (int32_t i = 0, depth = window->y.size * line; i < depth; ++i) row[i] = zero;
  }
  in += patch.offset;
  row += tg_tap_number(window, &patch, 0, 0) * channels;
  for (int32_t y = 0; y < patch.rows.count; ++y, row += line) {
    const int8_t* from = in + y * patch.row_step;
    if (patch.column_step == channels) {
      tg_move(row, from, patch.columns.count * channels);
      continue;
    }
    for (int32_t x = 0; x < patch.columns.count; ++x) {
      tg_move(row + x * channels, from + x * patch.column_step, channels);
    }
  }
}

/* Scratch: a block, a tile, and a row unless the convolution is pointwise. The biases include the
 * input's zero point. */
static inline void tg_convolve_tiles_with(tg_finish* finish, const tg_convolution* op,
                                          const int8_t* in, const int8_t* weights,
                                          const int32_t* constants, void* out, void* scratch) {
  const tg_window* window = &op->window;
  const int32_t channels = window->in_channels / op->groups;
  const int32_t per_group = window->out_channels / op->groups;
  const int32_t depth = window->y.size * window->x.size * channels;
  const int is_pointwise = tg_is_pointwise(window);
  int32_t* const sums = (int32_t*)scratch;
  int8_t* const tile = (int8_t*)scratch + TG_BLOCK_PIXELS * TG_BLOCK_ROW_BYTES;
  int8_t* const gathered = tile + tg_tile_bytes(depth);
  tg_block block = {sums, constants, window->out_channels, 0, 0};
  tg_pixel pixel = {0, 0, 0};
  for (int32_t first = 0; first < window->pixels; first += TG_BLOCK_PIXELS) {
    const tg_pixel first_pixel = pixel;
    block.pixels = tg_least(window->pixels - first, TG_BLOCK_PIXELS);
    for (int32_t group = 0; group < op->groups; ++group) {
      int32_t terms[TG_BLOCK_PIXELS];
      pixel = first_pixel;
      for (int32_t lane = 0; lane < block.pixels; ++lane) {
        const int8_t* row = gathered;
        if (is_pointwise) {
          row = in + (first + lane) * window->in_channels + group * channels;
        } else {
          tg_gather_patch(op, &pixel, in + group * channels, channels, gathered);
          tg_next_pixel(&pixel, window);
        }
        tg_pack(tile, lane, row, depth);
        terms[lane] = tg_row_term(row, depth, op->weight_zero);
      }
      const int32_t end = (group + 1) * per_group;
      for (int32_t channel = end - per_group; channel < end; channel += TG_BLOCK_CHANNELS) {
        block.biases = constants + channel;
        block.channels = tg_least(end - channel, TG_BLOCK_CHANNELS);
        tg_tile_products(tile, weights + channel * depth, depth, block.channels, sums);
        for (int32_t lane = 0; op->weight_zero != 0 && lane < block.pixels; ++lane) {
          int32_t* row = sums + lane * TG_BLOCK_CHANNELS;
          for (int32_t i = 0; i < block.channels; ++i)
            row[i] = tg_wrapping_add(row[i], terms[lane]);
        }
        finish(&block, &op->output, out, first * block.step + channel);
      }
    }
  }
}

/* Pointwise, in one group, for too few pixels to fill a tile. Scratch: one row of a block. The
 * biases include the input's zero point. */
static inline void tg_convolve_rows_with(tg_finish* finish, const tg_convolution* op,
                                         const int8_t* in, const int8_t* weights,
                                         const int32_t* constants, void* out, void* scratch) {
  const int32_t depth = op->window.in_channels;
  int32_t* const sums = (int32_t*)scratch;
  tg_block block = {sums, constants, op->window.out_channels, 1, 0};
  for (int32_t pixel = 0; pixel < op->window.pixels; ++pixel, in += depth) {
    const int32_t term = tg_row_term(in, depth, op->weight_zero);
    for (int32_t channel = 0; channel < block.step; channel += TG_BLOCK_CHANNELS) {
      block.biases = constants + channel;
      block.channels = tg_least(block.step - channel, TG_BLOCK_CHANNELS);
      for (int32_t i = 0; i < block.channels; ++i) {
        sums[i] = tg_wrapping_add(tg_dot(in, weights + (channel + i) * depth, depth), term);
      }
      finish(&block, &op->output, out, pixel * block.step + channel);
    }
  }
}

/* Depthwise sums of one patch, for whole groups of TG_LANES channels. Rows of three taps, the usual
 * case, are unrolled. */
TG_KERNEL void tg_depthwise_lanes(const tg_convolution* op, const tg_patch* patch, const int8_t* in,
                                  const int8_t* weights, int32_t channels, int32_t* sums) {
  const int32_t rows = patch->rows.count, columns = patch->columns.count;
  const int32_t in_step = patch->column_step, in_row = patch->row_step;
  const int32_t weight_step = op->window.out_channels, weight_row = op->window.x.size * weight_step;
  const tg_lanes empty = tg_empty_lanes(op->input_zero, op->weight_zero);
  for (int32_t i = 0; i + TG_LANES <= channels; i += TG_LANES) {
    tg_lanes lanes = empty;
    const int8_t* value = in + i;
    const int8_t* weight = weights + i;
    if (columns == 3) {
      for (int32_t left = rows; left > 0; --left, value += in_row, weight += weight_row) {
        tg_add_tap(&lanes, value, weight);
        tg_add_tap(&lanes, value + in_step, weight + weight_step);
        tg_add_tap(&lanes, value + 2 * in_step, weight + 2 * weight_step);
      }
    } else {
      for (int32_t left = rows; left > 0; --left, value += in_row, weight += weight_row) {
        for (int32_t x = 0; x < columns; ++x) {
          tg_add_tap(&lanes, value + x * in_step, weight + x * weight_step);
        }
      }
    }
    tg_store_lanes(&lanes, sums + i);
  }
}

/* The depthwise sum of one channel, for those that do not fill TG_LANES. */
TG_KERNEL int32_t tg_depthwise_sum(const tg_convolution* op, const tg_patch* patch,
                                   const int8_t* in, const int8_t* weights) {
  int32_t sum = 0;
  for (int32_t y = 0; y < patch->rows.count; ++y) {
    for (int32_t x = 0; x < patch->columns.count; ++x) {
      const int32_t value = in[y * patch->row_step + x * patch->column_step] - op->input_zero;
      const int32_t weight = weights[(y * op->window.x.size + x) * op->window.out_channels];
      sum = tg_wrapping_add(sum, value * (weight - op->weight_zero));
    }
  }
  return sum;
}

/* One output per input channel, with weights as [y, x, channel]. Scratch: a block. */
static inline void tg_convolve_depthwise_with(tg_finish* finish, const tg_convolution* op,
                                              const int8_t* in, const int8_t* weights,
                                              const int32_t* constants, void* out, void* scratch) {
  const tg_window* window = &op->window;
  const int32_t channels = window->out_channels;
  int32_t* const sums = (int32_t*)scratch;
  tg_block block = {sums, constants, channels, 0, 0};
  tg_pixel pixel = {0, 0, 0};
  for (int32_t first = 0; first < window->pixels; first += TG_BLOCK_PIXELS) {
    tg_patch patches[TG_BLOCK_PIXELS];
    block.pixels = tg_least(window->pixels - first, TG_BLOCK_PIXELS);
    for (int32_t lane = 0; lane < block.pixels; ++lane, tg_next_pixel(&pixel, window)) {
      patches[lane] = tg_patch_of(window, &pixel);
    }
    for (int32_t channel = 0; channel < channels; channel += TG_BLOCK_CHANNELS) {
      block.biases = constants + channel;
      block.channels = tg_least(channels - channel, TG_BLOCK_CHANNELS);
      for (int32_t lane = 0; lane < block.pixels; ++lane) {
        const tg_patch* patch = &patches[lane];
        const int8_t* values = in + patch->offset + channel;
        const int8_t* taps = weights + tg_tap_number(window, patch, 0, 0) * channels + channel;
        int32_t* row = sums + lane * TG_BLOCK_CHANNELS;
        tg_depthwise_lanes(op, patch, values, taps, block.channels, row);
        for (int32_t i = block.channels & -TG_LANES; i < block.channels; ++i) {
          row[i] = tg_depthwise_sum(op, patch, values + i, taps + i);
        }
      }
      finish(&block, &op->output, out, first * channels + channel);
    }
  }
}

/* Each convolution has a kernel for TG_ROUND_TWICE and one for any rule, so that a typical model
 * does not link the other rules. */
#define TG_INT8_CONVOLUTION(name, body, finish)                                          \
  TG_KERNEL void name(const tg_convolution* op, const int8_t* in, const int8_t* weights, \
                      const int32_t* constants, void* out, void* scratch) {              \
    body(finish, op, in, weights, constants, out, scratch);                              \
  }

TG_INT8_CONVOLUTION(tg_convolve_tiles, tg_convolve_tiles_with, tg_finish_usual)
TG_INT8_CONVOLUTION(tg_convolve_tiles_any, tg_convolve_tiles_with, tg_finish_any)
TG_INT8_CONVOLUTION(tg_convolve_rows, tg_convolve_rows_with, tg_finish_usual)
TG_INT8_CONVOLUTION(tg_convolve_rows_any, tg_convolve_rows_with, tg_finish_any)
TG_INT8_CONVOLUTION(tg_convolve_depthwise, tg_convolve_depthwise_with, tg_finish_usual)
TG_INT8_CONVOLUTION(tg_convolve_depthwise_any, tg_convolve_depthwise_with, tg_finish_any)

#endif
