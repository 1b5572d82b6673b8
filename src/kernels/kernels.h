#pragma once

#include <span>

#include "embedded/binary.h"
#include "kernels/products.h"
#include "kernels/requantizer.h"
#include "kernels/window.h"

// The kernels that have a version per instruction set. No kernel allocates or checks its arguments.
namespace tegula::kernels {

/// How a set multiplies bytes.
enum class ByteProduct : uint8_t {
  kSigned,      ///< Neither side is unsigned.
  kMixed,       ///< The input is.
  kSaturating,  ///< Either is, and inputs are split. Offsets must be multiples of 4.
};

/// Every set gives the same bytes. Those that accumulate add to whole blocks of sums.
struct IntegerKernels {
  ByteProduct byte_product;

  void (*widen)(const int8_t* from, int16_t* to, int64_t count);
  void (*pair_gemm)(const PairGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
  void (*pair_accumulate)(const PairGemm& op, Pixels<int32_t> sums);

  /// Readies bytes for `quad_gemm`, in place or not. Where two neighbours are too large for its
  /// instructions, part of them moves to `excess`; the result says whether any did. Up to
  /// `kSlackBytes` more may be written.
  bool (*split)(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count);
  void (*quad_gemm)(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);

  void (*pair_rows)(const int8_t* upper, const int8_t* lower, RowPair* to, int64_t count);
  void (*depthwise)(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out);
  void (*depthwise_accumulate)(const Depthwise& op, Pixels<int32_t> sums);
  /// Null in a set where row pairs are as fast.
  void (*direct_depthwise)(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer,
                           int8_t* out);

  /// By `tg_rescale`. Each pixel's sums are padded to whole blocks.
  void (*requantize)(const int32_t* sums, int64_t pixels, int64_t channels, const Rescale* blocks,
                     OutputRange range, int8_t* out, int64_t pixel_step);
  void (*binary)(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count);
  void (*lookup)(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count);
  /// The first of the largest values of each line. Lines have from 8 to 256 values.
  void (*arg_max)(const int8_t* in, int64_t lines, int64_t length, uint8_t* out);
};

/// Every set gives the same bits as the rules in `embedded/rounding.h`, or as C++'s operators.
struct ValueKernels {
  using Quantize = void(const float* in, int8_t* out, int64_t count, float scale,
                        int32_t zero_point);
  /// `b` is one value unless it moves.
  using Arithmetic = void(const float* a, const float* b, bool b_moves, float* out, int64_t count,
                          float low, float high);

  Quantize* quantize;
  Quantize* quantize_to_even;
  void (*dequantize)(const int8_t* in, float* out, int64_t count, float scale, int32_t zero_point);
  Arithmetic *add, *subtract, *multiply, *divide;
  /// Finishes up to `kWideSums` channels of one pixel, and may read that many sums.
  void (*scale_wide)(const WideScaling* channels, OutputRange range, const int64_t* sums,
                     int16_t* out, int64_t count);
};

/// Where one output column lies between two of the input's.
struct Blend {
  int32_t first;  ///< In values.
  int32_t second;
  float weight;  ///< Of the second.
};

/// Every set gives the same bits, in floats too.
struct WindowKernels {
  void (*pool_int8)(const PoolWindow<int8_t>& window, int8_t* out);
  void (*pool_int16)(const PoolWindow<int16_t>& window, int16_t* out);
  void (*pool_float)(const PoolWindow<float>& window, float* out);

  /// Bilinear, between two rows that already have their weights. The rows and `out` need
  /// `kSlackBytes` after them.
  void (*blend)(const float* top, const float* bottom, const Blend* columns, int64_t count,
                int64_t channels, float* out);
  /// Rounds values from 0 to 255 half up, and takes 128 off.
  void (*narrow_unsigned)(const float* from, int8_t* to, int64_t count);
};

enum class Curve : uint8_t { kSqrt, kExp, kTanh, kLogistic, kErf, kGelu, kGeluByTanh };

/// A 3x3 convolution by Winograd's F(2x2, 3x3) turns 16 inputs into 4 outputs.
inline constexpr int64_t kWinogradPoints = 16;

/// Sets may differ in their results' last bits.
struct FloatKernels {
  void (*gemm)(const FloatConvolution& op, float* out, int64_t pixel_step);
  void (*narrow_gemm)(const FloatConvolution& op, float* out, int64_t pixel_step);
  void (*depthwise)(const FloatConvolution& op, float* out, int64_t pixel_step);
  void (*direct_depthwise)(const DirectDepthwise<float>& op, const FloatFinish& finish, float* out);

  /// From a tile's 16 pixels to its points, which lie `point_step` apart. At least 16 channels.
  void (*winograd_in)(const float* const* pixels, int64_t channels, float* points,
                      int64_t point_step);
  /// From points to the tile's 4 pixels. At least 16 channels. It gives false unless they were all
  /// finite before the clamp.
  bool (*winograd_out)(const float* points, int64_t point_step, const float* bias, int64_t channels,
                       float low, float high, float* const* pixels);

  void (*curve)(Curve curve, const float* in, float* out, int64_t count, float low, float high);
  void (*softmax)(float beta, const float* in, float* out, int64_t count);
  float (*sum)(const float* in, int64_t count);
};

struct KernelSet {
  const char* name;
  const IntegerKernels& integer;
  const ValueKernels& value;
  const WindowKernels& window;
  const FloatKernels& real;
};

/// Those that this processor runs, from the portable one to the fastest.
std::span<const KernelSet> available_kernels();

/// The one that TEGULA_ISA names, or else the fastest. Null if it names none that is available.
const KernelSet* named_kernels();

/// The same, but the fastest in place of null.
const KernelSet& best_kernels();

}  // namespace tegula::kernels
