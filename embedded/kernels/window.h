/* A window that slides over NHWC data. */
#ifndef TEGULA_EMBEDDED_KERNELS_WINDOW_H
#define TEGULA_EMBEDDED_KERNELS_WINDOW_H

#include "embedded/kernels/elements.h"

typedef struct {
  int32_t inputs, outputs, size, stride, dilation, before;
} tg_axis;

typedef struct {
  int32_t pixels; /* Of the output, in all images. */
  int32_t in_channels, out_channels;
  tg_axis y, x;
} tg_window;

static inline int tg_is_identity(const tg_axis* axis) {
  return axis->size == 1 && axis->stride == 1 && axis->outputs == axis->inputs;
}

static inline int tg_is_pointwise(const tg_window* window) {
  return tg_is_identity(&window->y) && tg_is_identity(&window->x);
}

typedef struct {
  int32_t image, y, x;
} tg_pixel;

static inline void tg_next_pixel(tg_pixel* pixel, const tg_window* window) {
  if (++pixel->x < window->x.outputs) return;
  pixel->x = 0;
  if (++pixel->y < window->y.outputs) return;
  pixel->y = 0;
  ++pixel->image;
}

/* The taps of one output that fall inside the input, along one axis. */
typedef struct {
  int32_t first, count;
  int32_t position; /* The input coordinate of the first of them. */
} tg_taps;

static inline tg_taps tg_taps_of(const tg_axis* axis, int32_t output) {
  tg_taps taps = {0, axis->size, output * axis->stride - axis->before};
  if (taps.position < 0) {
    taps.first = (axis->dilation - 1 - taps.position) / axis->dilation;
    taps.count -= taps.first;
    taps.position += taps.first * axis->dilation;
  }
  if (taps.count > 0 && taps.position + (taps.count - 1) * axis->dilation >= axis->inputs) {
    taps.count = (axis->inputs - taps.position + axis->dilation - 1) / axis->dilation;
  }
  if (taps.count <= 0) taps.first = taps.count = taps.position = 0;
  return taps;
}

/* The part of the input that one output pixel reads. Offsets and steps are in elements. */
typedef struct {
  tg_taps rows, columns;
  int32_t offset, row_step, column_step;
} tg_patch;

static inline tg_patch tg_patch_of(const tg_window* window, const tg_pixel* pixel) {
  const int32_t row = window->x.inputs * window->in_channels;
  tg_patch patch;
  patch.rows = tg_taps_of(&window->y, pixel->y);
  patch.columns = tg_taps_of(&window->x, pixel->x);
  patch.offset = (pixel->image * window->y.inputs + patch.rows.position) * row +
                 patch.columns.position * window->in_channels;
  patch.row_step = patch.rows.count > 1 ? window->y.dilation * row : 0;
  patch.column_step = patch.columns.count > 1 ? window->x.dilation * window->in_channels : 0;
  return patch;
}

/* Where a patch's tap lies in the input. */
static inline int32_t tg_tap_offset(const tg_patch* patch, int32_t row, int32_t column) {
  return patch->offset + row * patch->row_step + column * patch->column_step;
}

/* The index of a patch's tap among all the window's taps, including those on padding. */
static inline int32_t tg_tap_number(const tg_window* window, const tg_patch* patch, int32_t row,
                                    int32_t column) {
  return (patch->rows.first + row) * window->x.size + patch->columns.first + column;
}

#endif
