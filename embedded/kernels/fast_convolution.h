/* The fast convolutions of int8, and of int16 with no zero points. Each accumulates a block of
 * 32-bit sums at the start of its scratch, and then turns it into outputs. `constants` has every
 * channel's bias, then the fractions, then the exponents. A `width` is the bytes of an input. */
#ifndef TEGULA_EMBEDDED_KERNELS_FAST_CONVOLUTION_H
#define TEGULA_EMBEDDED_KERNELS_FAST_CONVOLUTION_H

#include "embedded/kernels/filters.h"

#define TG_BLOCK_ROW_BYTES (TG_BLOCK_CHANNELS * 4)
/* So many products of int16 and int8 fit 32 bits. It is a whole number of any tile's steps. */
#define TG_INT16_RUN 496

/* An epilogue: turns a block of sums into outputs, the first of which is element `at`. */
typedef void tg_finish(const tg_block* block, const tg_output* output, void* out, int32_t at);

/* For int8 under TG_ROUND_TWICE. */
static inline void tg_finish_usual(const tg_block* block, const tg_output* output, void* out,
                                   int32_t at) {
  tg_requantize_block(block, output, (int8_t*)out + at);
}

/* For int16 under TG_ROUND_ONCE, with its multipliers as tg_round_block takes them. */
static inline void tg_finish_int16(const tg_block* block, const tg_output* output, void* out,
                                   int32_t at) {
  tg_round_block(block, output, (tg_any_int16*)out + at);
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

/* Fills the lanes of a tile with one group's inputs from pixel number `first` on, where `pixel` is
 * and is moved on from. `gathered` is needed unless the convolution is pointwise. */
TG_INLINE void tg_fill_tile(const tg_convolution* op, const int8_t* in, int32_t group,
                            int32_t first, int32_t lanes, tg_pixel* pixel, int8_t* tile,
                            int8_t* gathered, int32_t* terms, int32_t width) {
  const tg_window* window = &op->window;
  const int32_t channels = window->in_channels / op->groups;
  const int32_t depth = window->y.size * window->x.size * channels;
  const int is_pointwise = tg_is_pointwise(window);
  in += group * channels * width;
  for (int32_t lane = 0; lane < lanes; ++lane) {
    const int8_t* row = gathered;
    if (is_pointwise) {
      row = in + (first + lane) * window->in_channels * width;
    } else {
      tg_gather_patch(op, pixel, in, channels, gathered, width);
      tg_next_pixel(pixel, window);
    }
    tg_pack(tile, lane, row, depth, width);
    terms[lane] = width == 1 ? tg_row_term(row, depth, op->weight_zero) : 0;
  }
}

/* Scratch: a block, a tile, and then room for the widened rows of 4-bit weights, or for one row of
 * inputs. The biases include the input's zero point. */
TG_INLINE void tg_convolve_tiles_with(tg_finish* finish, int32_t width, int may_have_4_bits,
                                      const tg_convolution* op, const int8_t* in,
                                      const int8_t* weights, const int32_t* constants, void* out,
                                      void* scratch) {
  const tg_window* window = &op->window;
  const int32_t per_group = window->out_channels / op->groups;
  const int32_t depth = window->y.size * window->x.size * (window->in_channels / op->groups);
  int32_t* const sums = (int32_t*)scratch;
  int8_t* const tile = (int8_t*)scratch + TG_BLOCK_PIXELS * TG_BLOCK_ROW_BYTES;
  int8_t* const rows = tile + tg_tile_bytes(depth, width);
  tg_block block = {sums, constants, window->out_channels, 0, 0};
  tg_pixel pixel = {0, 0, 0};
  for (int32_t first = 0; first < window->pixels; first += TG_BLOCK_PIXELS) {
    const tg_pixel first_pixel = pixel;
    block.pixels = tg_least(window->pixels - first, TG_BLOCK_PIXELS);
    for (int32_t group = 0; group < op->groups; ++group) {
      int32_t terms[TG_BLOCK_PIXELS] = {0};
      pixel = first_pixel;
      tg_fill_tile(op, in, group, first, block.pixels, &pixel, tile, rows, terms, width);
      const int32_t end = (group + 1) * per_group;
      for (int32_t channel = end - per_group; channel < end; channel += TG_BLOCK_CHANNELS) {
        block.biases = constants + channel;
        block.channels = tg_least(end - channel, TG_BLOCK_CHANNELS);
        if (may_have_4_bits && op->is_4_bits) {
          for (int32_t i = 0; i < block.channels; i += TG_WIDENED_ROWS) {
            const int32_t count = tg_least(block.channels - i, TG_WIDENED_ROWS);
            tg_widen_rows(weights, depth, channel + i, count, rows);
            tg_tile_products(tile, rows, tg_widened_row_bytes(depth), depth, count, sums + i,
                             width);
          }
          for (int32_t i = 0; i < block.pixels * TG_BLOCK_CHANNELS; ++i) sums[i] >>= 4;
        } else {
          tg_tile_products(tile, weights + channel * depth, depth, depth, block.channels, sums,
                           width);
        }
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

/* For int16 whose sums may pass 32 bits, with the scratch of the above, and the other arguments of
 * tg_convolve_integers. Every version's tile has 8 bytes for each step along such a depth. */
TG_KERNEL void tg_convolve_deep_int16(const tg_convolution* op, const int8_t* in,
                                      const int8_t* weights, const int64_t* biases,
                                      const int32_t* multipliers, void* out, void* scratch) {
  const tg_window* window = &op->window;
  const int32_t per_group = window->out_channels / op->groups;
  const int32_t depth = window->y.size * window->x.size * (window->in_channels / op->groups);
  int32_t* const sums = (int32_t*)scratch;
  int8_t* const tile = (int8_t*)scratch + TG_BLOCK_PIXELS * TG_BLOCK_ROW_BYTES;
  tg_pixel pixel = {0, 0, 0};
  for (int32_t first = 0; first < window->pixels; first += TG_BLOCK_PIXELS) {
    const tg_pixel first_pixel = pixel;
    const int32_t lanes = tg_least(window->pixels - first, TG_BLOCK_PIXELS);
    for (int32_t channel = 0; channel < window->out_channels; ++channel) {
      int32_t terms[TG_BLOCK_PIXELS];
      uint64_t totals[TG_BLOCK_PIXELS] = {0};
      if (channel % per_group == 0) {
        pixel = first_pixel;
        tg_fill_tile(op, in, channel / per_group, first, lanes, &pixel, tile,
                     tile + tg_tile_bytes(depth, 2), terms, 2);
      }
      for (int32_t at = 0; at < depth; at += TG_INT16_RUN) {
        tg_tile_products(tile + 8 * at, weights + channel * depth + at, 0,
                         tg_least(depth - at, TG_INT16_RUN), 1, sums, 2);
        for (int32_t lane = 0; lane < lanes; ++lane)
          totals[lane] += (uint64_t)(int64_t)sums[lane * TG_BLOCK_CHANNELS];
      }
      for (int32_t lane = 0; lane < lanes; ++lane) {
        const int64_t sum = (int64_t)(totals[lane] + (uint64_t)biases[channel]);
        tg_store(
            out, op->output.type, (first + lane) * window->out_channels + channel,
            tg_output_of(&op->output, sum, multipliers[2 * channel], multipliers[2 * channel + 1]));
      }
    }
  }
}

/* Depthwise sums of one patch, for whole groups of TG_LANES channels. Rows of three taps, the usual
 * case, are unrolled. */
TG_INLINE void tg_depthwise_lanes(const tg_convolution* op, const tg_patch* patch, const int8_t* in,
                                  const int8_t* weights, int32_t channels, int32_t* sums,
                                  int32_t width, int32_t weight_zero) {
  const int32_t rows = patch->rows.count, columns = patch->columns.count;
  const int32_t in_step = patch->column_step * width, in_row = patch->row_step * width;
  const int32_t weight_step = op->window.out_channels, weight_row = op->window.x.size * weight_step;
  const tg_lanes empty = tg_empty_lanes(op->input_zero, weight_zero);
  for (int32_t i = 0; i + TG_LANES <= channels; i += TG_LANES) {
    tg_lanes lanes = empty;
    const int8_t* value = in + i * width;
    const int8_t* weight = weights + i;
    if (columns == 3) {
      for (int32_t left = rows; left > 0; --left, value += in_row, weight += weight_row) {
        tg_add_tap(&lanes, value, weight, width);
        tg_add_tap(&lanes, value + in_step, weight + weight_step, width);
        tg_add_tap(&lanes, value + 2 * in_step, weight + 2 * weight_step, width);
      }
    } else {
      for (int32_t left = rows; left > 0; --left, value += in_row, weight += weight_row) {
        for (int32_t x = 0; x < columns; ++x) {
          tg_add_tap(&lanes, value + x * in_step, weight + x * weight_step, width);
        }
      }
    }
    tg_store_lanes(&lanes, sums + i);
  }
}

TG_KERNEL void tg_depthwise_int8_lanes(const tg_convolution* op, const tg_patch* patch,
                                       const int8_t* in, const int8_t* weights, int32_t channels,
                                       int32_t* sums) {
#ifdef TG_ZERO_POINTS_COST
  if (op->weight_zero == 0) {
    tg_depthwise_lanes(op, patch, in, weights, channels, sums, 1, 0);
    return;
  }
#endif
  tg_depthwise_lanes(op, patch, in, weights, channels, sums, 1, op->weight_zero);
}

TG_KERNEL void tg_depthwise_int16_lanes(const tg_convolution* op, const tg_patch* patch,
                                        const int8_t* in, const int8_t* weights, int32_t channels,
                                        int32_t* sums) {
  tg_depthwise_lanes(op, patch, in, weights, channels, sums, 2, 0);
}

/* The depthwise sum of one channel, for those that do not fill TG_LANES. */
TG_KERNEL int32_t tg_depthwise_sum(const tg_convolution* op, const tg_patch* patch,
                                   const int8_t* in, const int8_t* weights) {
  int32_t sum = 0;
  for (int32_t y = 0; y < patch->rows.count; ++y) {
    for (int32_t x = 0; x < patch->columns.count; ++x) {
      const int32_t value =
          tg_load_narrow(in, op->input_type, y * patch->row_step + x * patch->column_step);
      const int32_t weight = weights[(y * op->window.x.size + x) * op->window.out_channels];
      sum = tg_wrapping_add(sum, (value - op->input_zero) * (weight - op->weight_zero));
    }
  }
  return sum;
}

/* One output per input channel, with weights as [y, x, channel]. Scratch: a block. */
TG_INLINE void tg_convolve_depthwise_with(tg_finish* finish, int32_t width,
                                          const tg_convolution* op, const int8_t* in,
                                          const int8_t* weights, const int32_t* constants,
                                          void* out, void* scratch) {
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
        const int8_t* values = in + (patch->offset + channel) * width;
        const int8_t* taps = weights + tg_tap_number(window, patch, 0, 0) * channels + channel;
        int32_t* row = sums + lane * TG_BLOCK_CHANNELS;
        (width == 1 ? tg_depthwise_int8_lanes : tg_depthwise_int16_lanes)(op, patch, values, taps,
                                                                          block.channels, row);
        for (int32_t i = block.channels & -TG_LANES; i < block.channels; ++i) {
          row[i] = tg_depthwise_sum(op, patch, values + i * width, taps + i);
        }
      }
      finish(&block, &op->output, out, first * channels + channel);
    }
  }
}

/* Each has a kernel for the usual rule of its type, and one for all else, so that a typical model
 * links little. */
#define TG_CONVOLUTION(name, body, ...)                                                  \
  TG_KERNEL void name(const tg_convolution* op, const int8_t* in, const int8_t* weights, \
                      const int32_t* constants, void* out, void* scratch) {              \
    body(__VA_ARGS__, op, in, weights, constants, out, scratch);                         \
  }
#define TG_WIDTH_OF(op) ((op)->input_type == TG_MCU_INT8 ? 1 : 2)

TG_CONVOLUTION(tg_convolve_tiles, tg_convolve_tiles_with, tg_finish_usual, 1, 0)
TG_CONVOLUTION(tg_convolve_tiles_4_bits, tg_convolve_tiles_with, tg_finish_usual, 1, 1)
TG_CONVOLUTION(tg_convolve_tiles_int16, tg_convolve_tiles_with, tg_finish_int16, 2, 1)
TG_CONVOLUTION(tg_convolve_tiles_any, tg_convolve_tiles_with, tg_finish_any, TG_WIDTH_OF(op), 1)
TG_CONVOLUTION(tg_convolve_depthwise, tg_convolve_depthwise_with, tg_finish_usual, 1)
TG_CONVOLUTION(tg_convolve_depthwise_int16, tg_convolve_depthwise_with, tg_finish_int16, 2)
TG_CONVOLUTION(tg_convolve_depthwise_any, tg_convolve_depthwise_with, tg_finish_any,
               TG_WIDTH_OF(op))

#endif
