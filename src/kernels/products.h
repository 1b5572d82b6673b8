#pragma once

#include "kernels/rescale.h"

// The operands of the kernels that sum products. Steps and offsets count elements.
namespace tegula::kernels {

/// How many bytes past its last window an integer or depthwise kernel may read.
inline constexpr int64_t kSlackBytes = 64;

/// Memory that the next call will need.
struct Upcoming {
  const uint8_t* start = nullptr;
  int64_t bytes = 0;
};

/// The input window of each output pixel.
template <typename T>
struct Windows {
  const T* input;
  int64_t rows;
  int64_t columns;
  int64_t row_step;
  int64_t column_step;
  Upcoming upcoming = {};
};

/// Where the result of each window goes.
template <typename T>
struct Pixels {
  T* start;
  int64_t row_step;
  int64_t column_step;
};

/// Pixels that follow each other, `step` apart.
template <typename T, typename In>
Pixels<T> dense(T* start, const Windows<In>& windows, int64_t step) {
  return {start, windows.columns * step, step};
}

/// Each output is the sum over steps s of input[offsets[s]] and its neighbour, times two weights.
struct PairGemm {
  Windows<int16_t> windows;
  const int32_t* offsets;
  int64_t steps;
  const int8_t* weights;  ///< [block][step][kBlock][2]
  int64_t block_step;
  int64_t channels;
  int16_t weight_zero_point = 0;  ///< Taken off each weight.
};

/// Which side of a product of bytes has had 128 added, since x86 multiplies unsigned by signed.
enum class Unsigned : uint8_t { kNeither, kInput, kWeights };

/// Output channels in one block of weights for `QuadGemm`, whose every step is a cache line.
inline constexpr int64_t kQuadBlock = 2 * kBlock;
inline constexpr int64_t kQuadStepBytes = 4 * kQuadBlock;

/// As `PairGemm` with four bytes to a step, on an input that `IntegerKernels::split` wrote.
struct QuadGemm {
  Windows<int8_t> windows;
  const int32_t* offsets;
  int64_t steps;
  const int8_t* weights;  ///< [block][step][kQuadBlock][4]
  int64_t block_step;
  int64_t channels;
  int64_t run;  ///< The steps come in runs of this many, whose inputs lie side by side.
  Unsigned side;
  int32_t window_weight;  ///< Each output gains its window's sum times this.
  int64_t excess;         ///< From an input to what `split` took off it; 0 if it took nothing.
  int32_t* spare;         ///< Room for one value per step.

  /// The weights of so many times `kBlock` channels further on.
  [[gnu::always_inline]] const int8_t* weights_of(int64_t half_block) const {
    return weights + (half_block >> 1) * block_step + (half_block & 1) * 4 * kBlock;
  }
};

/// Two int16 values of one channel, from two rows.
struct RowPair {
  int16_t upper;
  int16_t lower;
};

/// Output channel c is the sum over steps s of input[offsets[s] + c] times two weights.
struct Depthwise {
  Windows<RowPair> windows;
  const int32_t* offsets;
  int64_t steps;
  const RowPair* weights;  ///< [block][step][kBlock]; `depthwise` may read a block more.
  int64_t block_step;
  int64_t channels;
};

/// A square depthwise window on some rows of one image as they lie. Bytes have 128 added.
template <typename T>
struct DirectDepthwise {
  const T* input;
  int64_t height, width;  ///< Of the input, which has a row at least.
  int64_t top, left;      ///< Of the first window, which may start on padding.
  int64_t rows, columns;  ///< Of the output.
  int64_t channels;
  int64_t pixel_step;  ///< In both.
  int64_t size;        ///< 3 or 5.
  int64_t stride;      ///< 1 or 2.
  T padding;
  /// Bytes are [block][column][four rows][kQuadBlock][4], and floats [row][column][channel].
  const T* weights;
};

/// The rest of a `DirectDepthwise` on floats, which takes all the channels, and at least 16.
struct FloatFinish {
  const float* bias;
  const float* zeros;  ///< As long as a row of the input.
  float low, high;
};

/// Output channels in one block of float weights.
inline constexpr int64_t kFloatBlock = 16;

/// A product sums `run` neighbouring inputs from each offset, with weights as
/// [block][offset][run][kFloatBlock]. A depthwise one has a run of 1, and output channel c reads c
/// values further.
struct FloatConvolution {
  Windows<float> windows;
  const int32_t* offsets;
  int64_t runs;
  int64_t run;
  const float* weights;
  const float* bias;  ///< In whole blocks.
  int64_t channels;
  float low, high;
};

/// A product of at most so many channels, with runs in multiples of `kNarrowRun`, can spread each
/// sum over a vector's lanes instead. Its weights stay as [channel][offset][run].
inline constexpr int64_t kNarrowChannels = 4;
inline constexpr int64_t kNarrowRun = 8;

}  // namespace tegula::kernels
