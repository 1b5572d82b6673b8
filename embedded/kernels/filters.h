/* What the fast convolutions need of their inputs and weights before they multiply them. */
#ifndef TEGULA_EMBEDDED_KERNELS_FILTERS_H
#define TEGULA_EMBEDDED_KERNELS_FILTERS_H

#include "embedded/kernels/convolution.h"
#include "embedded/kernels/simd/select.h"

/* So many filters of 4 bits are widened at a time. */
#define TG_WIDENED_ROWS 4

static inline int32_t tg_widened_row_bytes(int32_t depth) { return (depth + 7) / 8 * 8; }

/* Weights of 4 bits lie eight to a word, in rows of whole words: the first four in the high halves
 * of its bytes, and the next four in the low halves. Left in place, each is 16 times its value. */
TG_KERNEL void tg_widen_rows(const int8_t* weights, int32_t depth, int32_t first, int32_t count,
                             int8_t* rows) {
  const int32_t words = tg_widened_row_bytes(depth) / 8;
  const tg_any_int32* from = (const tg_any_int32*)(const void*)weights + first * words;
  tg_any_int32* to = (tg_any_int32*)(void*)rows;
  for (const tg_any_int32* const end = from + count * words; from != end; ++from, to += 2) {
    const uint32_t word = (uint32_t)*from;
    to[0] = (int32_t)(word & 0xF0F0F0F0U), to[1] = (int32_t)(word << 4 & 0xF0F0F0F0U);
  }
}

/* What the weights' zero point adds to every sum over this row of inputs. */
static inline int32_t tg_row_term(const int8_t* row, int32_t depth, int32_t weight_zero) {
  int32_t sum = 0;
  if (weight_zero == 0) return 0;
  for (int32_t i = 0; i < depth; ++i) sum = tg_wrapping_add(sum, row[i] * -weight_zero);
  return sum;
}

/* Copies one group's inputs under one pixel's window into `row`. Padding becomes the zero point,
 * which for int16 is 0. */
TG_INLINE void tg_gather_patch(const tg_convolution* op, const tg_pixel* pixel, const int8_t* in,
                               int32_t channels, int8_t* row, int32_t width) {
  const tg_window* window = &op->window;
  const tg_patch patch = tg_patch_of(window, pixel);
  const int32_t tap = channels * width, line = window->x.size * tap;
  if (patch.rows.count < window->y.size || patch.columns.count < window->x.size) {
    const int8_t zero = (int8_t)op->input_zero;
    for (int32_t i = 0, bytes = window->y.size * line; i < bytes; ++i) row[i] = zero;
  }
  in += patch.offset * width;
  row += tg_tap_number(window, &patch, 0, 0) * tap;
  const int32_t in_line = patch.row_step * width;
  if (patch.column_step == channels) {
    const int32_t bytes = patch.columns.count * tap;
    for (int32_t left = patch.rows.count; left > 0; --left, row += line, in += in_line)
      tg_move(row, in, bytes);
    return;
  }
  for (int32_t left = patch.rows.count; left > 0; --left, row += line, in += in_line) {
    for (int32_t x = 0; x < patch.columns.count; ++x)
      tg_move(row + x * tap, in + x * patch.column_step * width, tap);
  }
}

#endif
