#pragma once

#include <algorithm>

#include "backends/host_kernel.h"
#include "base/arithmetic.h"
#include "graph/graph.h"
#include "kernels/kernels.h"

namespace tegula::cpu {

/// What a kernel reads.
enum class Layout : uint8_t {
  kFloats,
  kWords,     ///< int16.
  kQuads,     ///< Bytes, split.
  kRowPairs,  ///< Two rows in one, as `RowPairing` says.
};

struct Feed {
  Layout layout;
  kernels::Unsigned side = kernels::Unsigned::kNeither;  ///< For quads.
  int64_t repeats = 1;                                   ///< Of each input channel, in a row.
  bool reads_past = true;  ///< Whether the kernel may read beyond its last window.
  /// The weights that every strip passes. Where they overflow the cache, strips are larger.
  int64_t weight_bytes = 0;
};

/// A strip's rows pair up with those `distance` below them, so that a window's taps fall on both.
struct RowPairing {
  int64_t distance;

  explicit RowPairing(const WindowAxis& y) : distance(y.stride == 1 ? y.dilation : 1) {}

  int64_t pair_of(int64_t row) const { return row / (2 * distance) * distance + row % distance; }
  bool is_lower(int64_t row) const { return row / distance % 2 != 0; }
  int64_t upper_of(int64_t pair) const { return pair + pair / distance * distance; }
  int64_t pairs_in(int64_t rows) const {
    return rows / (2 * distance) * distance + std::min(rows % (2 * distance), distance);
  }
};

/// The windows of some rows of outputs. Steps count values.
struct Strip {
  const uint8_t* start;
  int64_t rows, columns, row_step, column_step;
  int64_t excess = 0;        ///< As `QuadGemm` takes them.
  int32_t* spare = nullptr;  ///< Room for one value per four of a window.
  kernels::Upcoming upcoming = {};

  /// From that many values into each window.
  template <typename T>
  kernels::Windows<T> windows(int64_t offset) const {
    const T* input = reinterpret_cast<const T*>(start) + offset;
    if (columns == 1) return {input, 1, rows, 0, row_step, upcoming};
    return {input, rows, columns, row_step, column_step, upcoming};
  }
};

/// Feeds a convolution's kernels: a strip of input rows at a time is padded and laid out in scratch
/// memory, where it stays in cache. Output rows are numbered through the whole batch.
class Strips {
 public:
  Strips(const Window& window, const Tensor& input, const Tensor& output, Feed feed,
         const kernels::IntegerKernels& set);

  const Feed& feed() const { return feed_; }
  int64_t output_rows() const { return images_ * output_height_; }
  int64_t output_height() const { return output_height_; }
  int64_t output_width() const { return output_width_; }
  int64_t scratch_bytes() const;

  /// Of a pixel from the start of the strip, where a pair of rows counts as one.
  int64_t offset(int64_t row, int64_t column) const {
    return row * row_step_ + column * pixel_step_;
  }

  /// The strip that starts `rows`.
  Interval first_strip(Interval rows) const;

  Strip fill(InputRows input, Interval strip, uint8_t* scratch) const;

 private:
  bool is_padded() const;
  bool is_in_place() const;
  int64_t count_strip_bytes() const;

  // `top` is the first of the wanted rows that is not padding.
  template <typename From, typename To>
  void fill_rows(const From* top, Interval wanted, To* strip) const;
  template <typename From>
  void fill_pairs(const From* top, Interval wanted, uint8_t* scratch) const;

  const kernels::IntegerKernels* kernels_;
  Feed feed_;
  DType type_;
  Window window_;
  int64_t images_, height_, width_, output_height_, output_width_;
  int64_t input_channels_;
  int16_t zero_point_;
  int64_t pixel_step_, row_step_, strip_rows_, strip_bytes_;
};

}  // namespace tegula::cpu
