#pragma once

#include <algorithm>

#include "backends/host_kernel.h"
#include "base/arithmetic.h"
#include "graph/graph.h"
#include "kernels/kernels.h"

namespace tegula::cpu {

/// How a strip stores its values, which depends on the kernel that reads it.
enum class StripLayout : uint8_t {
  kFloats,
  kInt16,      ///< Two int16 values a step.
  kInt8Quads,  ///< Four int8 values a step; what could saturate goes to a second strip.
  kRowPairs,   ///< Two rows interleaved as int16, paired as `RowPairing` says.
};

struct StripFormat {
  StripLayout layout;
  kernels::Unsigned side = kernels::Unsigned::kNeither;  ///< For `kInt8Quads`.
  /// Consecutive copies of each input channel.
  int64_t repeats = 1;
  bool reads_past = true;  ///< Whether the kernel may read beyond its last window.
  /// The size of the weights, which are all read for every strip. If they overflow the cache,
  /// strips are made larger.
  int64_t weight_bytes = 0;
};

/// Pairs each row of a strip with the one `distance` below it, so that both rows of a pair are taps
/// of the same window.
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

/// The input windows of some output rows. Steps count elements.
struct Strip {
  const uint8_t* start;
  int64_t rows, columns, row_step, column_step;
  int64_t excess = 0;        ///< See `QuadGemm::excess`.
  int32_t* spare = nullptr;  ///< Scratch for one value per four inputs of a window.
  kernels::Upcoming upcoming = {};

  /// The windows, each starting `offset` elements further on.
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
  Strips(const Window& window, const Tensor& input, const Tensor& output, StripFormat format,
         const kernels::IntegerKernels& set);

  const StripFormat& format() const { return format_; }
  int64_t output_rows() const { return images_ * output_height_; }
  int64_t output_height() const { return output_height_; }
  int64_t output_width() const { return output_width_; }
  int64_t scratch_bytes() const;

  /// A pixel's offset from the start of the strip. With `kRowPairs`, `row` counts pairs.
  int64_t offset(int64_t row, int64_t column) const {
    return row * row_step_ + column * pixel_step_;
  }

  /// The output rows of the first strip within `rows`.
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
  StripFormat format_;
  DType type_;
  Window window_;
  int64_t images_, height_, width_, output_height_, output_width_;
  int64_t input_channels_;
  int16_t zero_point_;
  int64_t pixel_step_, row_step_, strip_rows_, strip_bytes_;
};

}  // namespace tegula::cpu
