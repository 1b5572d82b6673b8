#pragma once

#include <optional>

#include "ethos/maps.h"

namespace tegula::ethos {

/// Pools and elementwise operations are in the order of their commands' parameters.
enum class Kind : uint8_t {
  kConvolve,
  kDepthwise,
  kMaxPool,
  kAveragePool,
  kSumChannels,
  kMultiply,
  kAdd,
  kSubtract,
  kMinimum,
  kMaximum,
  kLeakyRelu,
  kAbs,
  kLeadingZeros,
  kShiftRight,
  kShiftLeft,
  kCopy,
};

// These have the numbers of their registers' fields.
enum class Rounding : uint8_t { kTwice, kDown, kNearest };
enum class Upscale : uint8_t { kNone, kRepeat, kZeros };
enum class Activation : uint8_t { kNone = 0, kTanh = 3, kSigmoid = 4, kTable = 16 };
/// What an output is held to before its activation, if not its own type.
enum class Range : uint8_t { kOwn = 0, kUInt8 = 2, kInt8 = 3, kInt16 = 5 };
/// Of a sum or a difference. Either both get a factor of 16 bits, or one is scaled and the other
/// halved.
enum class Scaled : uint8_t { kBoth, kA, kB };

struct Axis {
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  ///< Padding.
  int64_t after = 0;

  int64_t span(int64_t outputs = 1) const {
    return (outputs - 1) * stride + (taps - 1) * dilation + 1;
  }
};

/// `factor / 2^shift`.
struct Scale {
  uint32_t factor = 1;
  int32_t shift = 0;
};

/// How an operation divides the on-chip buffer, in banks.
struct BufferLayout {
  int64_t second_start = 0;
  int64_t inputs_end = 0;
  int64_t sums_start = 0;
};

/// One start of a kernel or a copy, with all the registers that it uses.
struct Operation {
  Kind kind = Kind::kCopy;
  int64_t word = 0;  ///< Where its command lies in the stream.
  /// It starts once no more than so many kernels, or copies, are running.
  std::optional<int64_t> waits_for_kernels, waits_for_copies;

  Span from, to;  ///< Of a copy.

  Map input, output;
  Map second;                     ///< Of a binary operation. It is broadcast where its size is 1.
  std::optional<int32_t> scalar;  ///< In place of the second's elements.
  bool is_reversed = false;       ///< The second is operand A.

  Axis y, x;
  Upscale upscale = Upscale::kNone;
  bool takes_taps_first = false;  ///< An order of the weights that suits few input channels.
  /// By core, which take every other channel. A channel's scale has 10 bytes: bias, factor and
  /// shift.
  std::array<Span, 2> weights, scales;
  bool has_wide_sums = false;  ///< 40 bits in place of 32.

  std::optional<Scale> scale;  ///< For all channels.
  Rounding rounding = Rounding::kTwice;
  Scaled scaled = Scaled::kBoth;
  Scale scale_of_a, scale_of_b;  ///< The first is that of whichever operand is scaled.
  Rounding operand_rounding = Rounding::kTwice;

  Activation activation = Activation::kNone;
  int64_t table_slot = 0;
  Range range = Range::kOwn;
  int32_t low = INT16_MIN, high = INT16_MAX;

  Volume block;  ///< Outputs are made block by block: along the channels, then the columns, then
                 ///< the rows.
  BufferLayout layout;
  /// So many of the last blocks of the kernel before may be unfinished when it starts.
  int64_t block_dependency = 0;

  bool has_weights() const { return kind == Kind::kConvolve || kind == Kind::kDepthwise; }
  bool is_elementwise() const { return kind >= Kind::kMultiply && kind != Kind::kCopy; }
  bool is_binary() const {
    return is_elementwise() && (kind < Kind::kLeakyRelu || kind > Kind::kLeadingZeros);
  }
  bool reads_second() const { return is_binary() && !scalar; }
  bool mixes_channels() const { return kind == Kind::kConvolve || kind == Kind::kSumChannels; }
  bool has_table() const { return kind != Kind::kCopy && activation == Activation::kTable; }
  bool is_padded() const { return y.before + y.after + x.before + x.after > 0; }
  /// Whether an output is looked up whole, and not between two of 513 points.
  bool has_table_of_bytes() const {
    return range == Range::kOwn ? output.element_bytes == 1 : range != Range::kInt16;
  }
  int64_t table_bytes() const { return has_table_of_bytes() ? 256 * output.element_bytes : 2048; }
  int64_t macs() const {
    return has_weights() ? output.size.elements() * y.taps * x.taps *
                               (kind == Kind::kConvolve ? input.size.c : 1)
                         : 0;
  }
};

inline constexpr int64_t kChannelScaleBytes = 10;

struct Stream {
  const Chip* chip = nullptr;
  std::vector<Operation> operations;
};

}  // namespace tegula::ethos
