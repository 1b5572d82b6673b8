#pragma once

#include <span>

#include "embedded/binary.h"
#include "kernels/decoder.h"
#include "kernels/products.h"
#include "kernels/requantizer.h"
#include "kernels/window.h"

// The kernels that have a version per instruction set. No kernel allocates or checks its arguments.
namespace tegula::kernels {

/// Which operand of an instruction set's 8-bit multiplication is unsigned.
enum class ByteProduct : uint8_t {
  kSigned,  ///< Neither.
  kMixed,   ///< The input.
  /// Either one. Sums can saturate, so inputs go through `split`. Offsets must be multiples of 4.
  kSaturating,
  kNone,  ///< It is fastest on 16-bit values, and has no kernels for `QuadGemm`.
};

/// Every instruction set gives the same bytes. The `_accumulate` kernels add to existing int32
/// sums, padded to whole blocks, instead of requantizing.
struct IntegerKernels {
  ByteProduct byte_product;

  /// For a product that cannot saturate.
  Unsigned unsigned_side() const {
    return byte_product == ByteProduct::kMixed ? Unsigned::kInput : Unsigned::kNeither;
  }

  void (*widen)(const int8_t* from, int16_t* to, int64_t count);
  void (*pair_gemm)(const PairGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
  void (*pair_accumulate)(const PairGemm& op, Pixels<int32_t> sums);

  /// Prepares int8 inputs for `quad_gemm`; `to` may equal `from`. Where two neighbouring values
  /// could saturate its instructions, part of them moves to `excess`. Returns whether any did. It
  /// may write up to `kSlackBytes` past the end.
  bool (*split)(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count);
  void (*quad_gemm)(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out);
  /// Gives the sums themselves, with the blocks' biases.
  void (*quad_sums)(const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out);

  void (*pair_rows)(const int8_t* upper, const int8_t* lower, RowPair* to, int64_t count);
  void (*depthwise)(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out);
  void (*depthwise_accumulate)(const Depthwise& op, Pixels<int32_t> sums);
  /// Null in an instruction set where `depthwise` is as fast.
  void (*direct_depthwise)(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer,
                           int8_t* out);

  /// Scales with `tg_rescale`. Each pixel's sums are padded to whole blocks.
  void (*requantize)(const int32_t* sums, int64_t pixels, int64_t channels, const Rescale* blocks,
                     OutputRange range, int8_t* out, int64_t pixel_step);
  void (*binary)(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count);
  void (*lookup)(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count);
  /// The index of the first maximum of each line. Lines have from 8 to 256 values.
  void (*arg_max)(const int8_t* in, int64_t lines, int64_t length, uint8_t* out);
  /// The values in one step of a `QuadGemm`. With 8, weights are [block][step][kQuadBlock][8].
  int32_t quad_step = 4;
};

/// Every set gives the same bits as the rules in `embedded/rounding.h`, or as C++'s operators.
struct ValueKernels {
  using Quantize = void(const float* in, int8_t* out, int64_t count, float scale,
                        int32_t zero_point);

  Quantize* quantize;
  Quantize* quantize_to_even;
  void (*dequantize)(const int8_t* in, float* out, int64_t count, float scale, int32_t zero_point);

  /// Requantizes up to `kWideSums` channels of one pixel. It may read `kWideSums` sums whatever
  /// `count` is.
  void (*scale_wide)(const WideScaling* channels, OutputRange range, const int64_t* sums,
                     int16_t* out, int64_t count);
};

/// Where one output column lies between two of the input's.
struct Blend {
  int32_t first;  ///< The offset of the left column, in elements.
  int32_t second;
  float weight;  ///< The weight of `second`.
};

/// Every set gives the same bits, in floats too.
struct WindowKernels {
  void (*pool_int8)(const PoolWindow<int8_t>& window, int8_t* out);
  void (*pool_int16)(const PoolWindow<int16_t>& window, int16_t* out);
  void (*pool_float)(const PoolWindow<float>& window, float* out);

  /// Bilinear interpolation between two rows that are already multiplied by their vertical weights.
  /// The rows and `out` need `kSlackBytes` after them.
  void (*blend)(const float* top, const float* bottom, const Blend* columns, int64_t count,
                int64_t channels, float* out);
  /// Rounds values in [0, 255] to integers, ties up, and subtracts 128.
  void (*narrow_unsigned)(const float* from, int8_t* to, int64_t count);
};

/// The transforms of a 3x3 convolution by Winograd's method, for one size of tile. A tile of n by n
/// outputs reads n + 2 by n + 2 pixels, and has as many points. Both need at least 16 channels.
struct WinogradKernels {
  /// From the pixels to the points, which lie `point_step` apart.
  void (*in)(const float* const* pixels, int64_t channels, float* points, int64_t point_step);
  /// From the points to the outputs. Returns false unless all were finite before the clamp.
  bool (*out)(const float* points, int64_t point_step, const float* bias, int64_t channels,
              float low, float high, float* const* pixels);
};

/// Sets may differ in their results' last bits.
struct FloatKernels {
  void (*gemm)(const FloatConvolution& op, float* out, int64_t pixel_step);
  void (*narrow_gemm)(const FloatConvolution& op, float* out, int64_t pixel_step);
  void (*depthwise)(const FloatConvolution& op, float* out, int64_t pixel_step);
  void (*direct_depthwise)(const DirectDepthwise<float>& op, const FloatEpilogue& epilogue,
                           float* out);

  WinogradKernels small_winograd;  ///< For tiles of 2 by 2.
  WinogradKernels large_winograd;  ///< For tiles of 4 by 4.
  void (*curve)(Curve curve, const float* in, float* out, int64_t count, float low, float high);
  /// For values of at most 0. A result below 2^-126 becomes 0.
  void (*exp_in_place)(float* values, int64_t count);
  float (*sum)(const float* in, int64_t count);
};

/// For float16, with the bits of `to_half`, `from_half` and `tg_round_to_float16`.
struct HalfKernels {
  void (*narrow)(const float* in, uint16_t* out, int64_t count);
  void (*widen)(const uint16_t* in, float* out, int64_t count);
  void (*round)(const float* in, float* out, int64_t count);
};

struct KernelSet {
  const char* name;
  const IntegerKernels& integer;
  const ValueKernels& value;
  const WindowKernels& window;
  const FloatKernels& real;
  int vector_bytes = 16;
  const HalfKernels* halves = nullptr;  ///< Where the processor converts them itself.
  const BlockKernels* blocks = nullptr;
  const AttentionKernels* attention = nullptr;
};

/// The kernel sets that this processor can run, from the portable one to the fastest.
std::span<const KernelSet> available_kernels();

/// The set that TEGULA_ISA names, or the fastest if it is unset. Null if the named set is not
/// available.
const KernelSet* named_kernels();

/// `named_kernels()`, or the fastest set where that is null.
const KernelSet& best_kernels();

}  // namespace tegula::kernels
