#pragma once

#include <cstdint>

#include "embedded/binary.h"

// The kernels that have a version per instruction set. All give the same integers; floats may
// differ in their last bits. Steps and offsets count elements. No kernel allocates or checks its
// arguments.
namespace tegula::kernels {

/// Output channels in one block of weights or of rescaling constants.
inline constexpr int64_t kBlock = 8;

/// How far past its last element a kernel may read a widened input.
inline constexpr int64_t kWideSlack = 16;

struct Rescale {
  int32_t bias[kBlock];
  int32_t fraction[kBlock];
  int32_t exponent[kBlock];  ///< From -31 to 31.
};

struct OutputRange {
  int32_t zero_point;
  int32_t low;
  int32_t high;
};

/// Turns 32-bit sums into int8.
struct Requantizer {
  const Rescale* blocks;
  OutputRange range;
  bool rectified;  ///< Selects a shorter path; must be `is_rectified` or false.
};

/// True where every negative sum clamps and every channel shifts right, as after most ReLUs.
bool is_rectified(const Rescale* blocks, int64_t count, OutputRange range);

/// The input window of each output pixel. Outputs are in row-major order.
template <typename T>
struct WindowsOf {
  const T* input;
  int64_t rows;
  int64_t columns;
  int64_t row_step;
  int64_t column_step;
};
using Windows = WindowsOf<int16_t>;

/// Each output is the sum over pairs p of input[offsets[p]] and its neighbour, times two weights.
struct Gemm {
  Windows windows;
  const int32_t* offsets;
  int64_t pairs;
  const int8_t* weights;  ///< [block][pair][kBlock][2]
  int64_t block_step;
  int64_t channels;
  int16_t weight_zero_point = 0;  ///< Taken off each weight.
};

inline constexpr int64_t kDepthwiseBlock = 16;

/// Where a channel of a depthwise block keeps its weights and its rescaling constants: the order in
/// which 256-bit registers interleave.
inline constexpr int64_t kDepthwiseLane[kDepthwiseBlock] = {0, 1, 2, 3, 8,  9,  10, 11,
                                                            4, 5, 6, 7, 12, 13, 14, 15};

/// Output channel c is the sum over taps t of input[offsets[t] + c] times a weight.
struct Depthwise {
  Windows windows;
  const int32_t* offsets;  ///< Two taps per pair.
  int64_t pairs;
  const int16_t* weights;  ///< [block][pair][lane][2]
  int64_t channels;
};

/// Output channels in one block of float weights.
inline constexpr int64_t kFloatBlock = 16;

/// A product sums `run` neighbouring inputs from each offset, with weights as
/// [block][offset][run][kFloatBlock]. A depthwise one has a run of 1, and output channel c reads c
/// values further.
struct FloatConvolution {
  WindowsOf<float> windows;
  const int32_t* offsets;
  int64_t runs;
  int64_t run;
  const float* weights;
  const float* bias;  ///< In whole blocks.
  int64_t channels;
  float low, high;
};

struct KernelSet {
  void (*widen)(const int8_t* from, int16_t* to, int64_t count);
  void (*gemm)(const Gemm& gemm, const Requantizer& requantizer, int8_t* out, int64_t pixel_step);
  /// Adds to whole blocks of sums.
  void (*gemm_accumulate)(const Gemm& gemm, int32_t* sums, int64_t pixel_step);
  void (*depthwise)(const Depthwise& depthwise, const Requantizer& requantizer, int8_t* out,
                    int64_t pixel_step);
  /// Each pixel's sums are padded to whole blocks.
  void (*requantize)(const int32_t* sums, int64_t pixels, int64_t channels,
                     const Requantizer& requantizer, int8_t* out, int64_t pixel_step);
  void (*binary)(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count);
  void (*float_gemm)(const FloatConvolution& op, float* out, int64_t pixel_step);
  void (*float_depthwise)(const FloatConvolution& op, float* out, int64_t pixel_step);
};

const KernelSet& portable_kernels();

/// The fastest set that this processor runs, or the portable one if TEGULA_ISA is `portable`.
const KernelSet& best_kernels();

}  // namespace tegula::kernels
