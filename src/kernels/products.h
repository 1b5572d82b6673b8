#pragma once

#include "kernels/rescale.h"

// The operands of the kernels that sum products. Steps and offsets count elements.
namespace tegula::kernels {

/// How many bytes past its last window an integer or depthwise kernel may read.
inline constexpr int64_t kSlackBytes = 64;

/// Memory that the next kernel call will read, to be prefetched.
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

/// Outputs with no gap between rows, and `step` elements from one pixel to the next.
template <typename T, typename In>
Pixels<T> dense(T* start, const Windows<In>& windows, int64_t step) {
  return {start, windows.columns * step, step};
}

/// Each output is the sum, over steps s, of input[offsets[s]] and input[offsets[s] + 1], each times
/// its weight.
struct PairGemm {
  Windows<int16_t> windows;
  const int32_t* offsets;
  int64_t steps;
  const int8_t* weights;  ///< [block][step][kBlock][2]
  int64_t block_step;
  int64_t channels;
  int16_t weight_zero_point = 0;  ///< Subtracted from each weight.
};

/// Which operand of an int8 product has had 128 added, since x86 multiplies unsigned by signed.
enum class Unsigned : uint8_t { kNeither, kInput, kWeights };

/// Output channels in one block of weights for `QuadGemm`. One step of a block fills a cache line.
inline constexpr int64_t kQuadBlock = 2 * kBlock;
inline constexpr int64_t kQuadStepBytes = 4 * kQuadBlock;

/// Like `PairGemm`, with four int8 values per step, on an input that `IntegerKernels::split` wrote.
struct QuadGemm {
  Windows<int8_t> windows;
  const int32_t* offsets;
  int64_t steps;
  const int8_t* weights;  ///< [block][step][kQuadBlock][4]
  int64_t block_step;
  int64_t channels;
  int64_t run;  ///< Steps come in runs of this many, whose inputs are contiguous.
  Unsigned side;
  int32_t window_weight;  ///< The sum of a window's inputs, times this, is added to each output.
  /// The offset from an input to its excess, which `split` removed; 0 if there is none.
  int64_t excess;
  int32_t* spare;  ///< Scratch for one value per step.

  /// The weights of the channels from `half_block * kBlock` on.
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

/// A square depthwise window over some rows of one image, read in place. With
/// `ByteProduct::kMixed`, the int8 kernel adds 128 to each input.
template <typename T>
struct DirectDepthwise {
  const T* input;
  int64_t height, width;  ///< Of the input, which has at least one row.
  int64_t top, left;      ///< Of the first window, which may start on padding.
  int64_t rows, columns;  ///< Of the output.
  int64_t channels;
  int64_t pixel_step;  ///< Of both the input and the output.
  int64_t size;        ///< 3 or 5, and for floats with a stride of 1 also 7.
  int64_t stride;      ///< 1 or 2.
  T padding;
  /// int8 weights are [block][column][four rows][kQuadBlock][4], and floats [row][column][channel].
  const T* weights;
};

/// The further operands of a `DirectDepthwise` on floats. That kernel computes all the channels of
/// a pixel, and needs at least 16.
struct FloatEpilogue {
  const float* bias;
  const float* zeros;  ///< As long as a row of the input.
  float low, high;
};

/// Output channels in one block of float weights.
inline constexpr int64_t kFloatBlock = 16;

/// Each output sums `run` contiguous inputs from each offset, with weights laid out as
/// [block][offset][run][kFloatBlock]. A depthwise convolution has a run of 1, and its output
/// channel c reads at each offset plus c.
struct FloatConvolution {
  Windows<float> windows;
  const int32_t* offsets;
  int64_t runs;
  int64_t run;
  const float* weights;
  const float* bias;  ///< Padded to whole blocks.
  int64_t channels;
  float low, high;
  /// For `gemm` on only some of the weights' runs: where each run starts in a block, and the step
  /// from one block to the next.
  const int32_t* weight_offsets = nullptr;
  int64_t block_step = runs * run * kFloatBlock;
};

/// With at most `kNarrowChannels` output channels, and runs that are multiples of `kNarrowRun`,
/// `narrow_gemm` vectorises along the run instead of the channels. Its weights stay as
/// [channel][offset][run].
inline constexpr int64_t kNarrowChannels = 4;
inline constexpr int64_t kNarrowRun = 8;

}  // namespace tegula::kernels
