#pragma once

#include <algorithm>

#include "base/arithmetic.h"
#include "graph/graph.h"
#include "kernels/kernels.h"

namespace tegula::cpu {

/// The windows of some rows of outputs. Steps count values.
struct Strip {
  const uint8_t* start;
  int64_t value_bytes;
  int64_t rows, columns, row_step, column_step;

  /// From that many values into each window.
  template <typename T>
  kernels::WindowsOf<T> windows(int64_t offset) const {
    return {reinterpret_cast<const T*>(start) + offset, rows, columns, row_step, column_step};
  }

  /// Calls `visit(line, first_pixel)` for strips of one row, each with at most that many pixels.
  template <typename Visit>
  void for_each_line(int64_t most, const Visit& visit) const {
    if (columns == 1 && rows > 1) {
      return Strip{start, value_bytes, 1, rows, 0, row_step}.for_each_line(most, visit);
    }
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; column += most) {
        visit(Strip{start + (row * row_step + column * column_step) * value_bytes, value_bytes, 1,
                    std::min(most, columns - column), 0, column_step},
              row * columns + column);
      }
    }
  }
};

/// Feeds a convolution's kernels: a strip of input rows at a time is padded in scratch memory,
/// where it stays in cache; int8 is widened to 16 bits. Output rows are numbered through the whole
/// batch.
class Strips {
 public:
  /// Each input channel appears `repeats` times in a row.
  Strips(const Window& window, const Tensor& input, const Tensor& output, int64_t repeats);

  int64_t output_rows() const { return images_ * output_height_; }
  int64_t output_width() const { return output_width_; }
  int64_t scratch_bytes() const;

  /// Of a tap's first channel from the start of its window.
  int64_t offset(int64_t tap_y, int64_t tap_x) const;

  /// The strip that starts `rows`.
  Interval first_strip(Interval rows) const;

  Strip fill(const uint8_t* input, Interval strip, uint8_t* scratch) const;

 private:
  template <typename From, typename To>
  void fill_as(const From* input, Interval strip, To* wide) const;
  template <typename From, typename To>
  void copy_pixels(const From* from, To* to, int64_t pixels) const;

  const kernels::KernelSet* kernels_ = &kernels::best_kernels();
  DType type_;
  int64_t value_bytes_;  // In the strip.
  Window window_;
  int64_t images_, height_, width_, output_height_, output_width_;
  int64_t input_channels_, repeats_;
  int16_t zero_point_;
  int64_t pixel_step_, row_step_, strip_rows_;
};

}  // namespace tegula::cpu
