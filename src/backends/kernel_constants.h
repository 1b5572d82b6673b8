#pragma once

#include "embedded/binary.h"
#include "embedded/float_rules.h"
#include "graph/quantization.h"
#include "kernels/copy.h"
#include "kernels/rescale.h"

// A node's constants in the form that `kernels` takes, for the backends that end up calling it.
namespace tegula {

/// The folded bias and multiplier of each output channel, in order.
struct ChannelConstants {
  std::vector<int64_t> bias;
  std::span<const Multiplier> multipliers;

  ChannelConstants(const Graph& graph, const Node& convolution, int32_t input_gain = 0);

  /// Puts `channel` into position `lane` of a run of blocks.
  void place(int64_t channel, kernels::Rescale* blocks, int64_t lane) const;
};

kernels::OutputRange output_range(const Tensor& output, Clamp clamp);

/// A block whose lanes are all alike.
kernels::Rescale uniform_rescale(int32_t bias, Multiplier multiplier);

inline int32_t requantize(Rounding rounding, int64_t sum, Multiplier multiplier, int32_t zero_point,
                          IntegerRange range) {
  const int32_t scaled =
      tg_scale_sum(static_cast<int32_t>(rounding), sum, multiplier.fraction, multiplier.exponent);
  return tg_clamp(tg_wrapping_add(scaled, zero_point), range.low, range.high);
}

/// The same for the total of a `Reduce`.
inline int32_t requantize_total(const Reduce& op, int64_t sum, int32_t zero_point,
                                IntegerRange range) {
  const int32_t scaled = tg_scale_total(static_cast<int32_t>(op.rounding), sum,
                                        op.multiplier.fraction, op.multiplier.exponent);
  return tg_clamp(tg_wrapping_add(scaled, zero_point), range.low, range.high);
}

tg_binary scaled_binary(const Graph& graph, const Node& binary);

inline constexpr const char* kIndexOutOfRange = "an index is out of range";
inline constexpr const char* kDivisionByZero = "it divides an integer by 0";

/// Whether the node is a division of plain integers whose divisors a run has to check.
bool may_divide_by_zero(const Graph& graph, const Node& node);
bool has_zero(const Tensor& integers, const uint8_t* data);

/// For a cast from float32 to an integer type. Under kCast a float stops at the limits of int32 and
/// int64, and wraps in a narrower type, as in ONNX Runtime. NaN gives 0, except that TFLite's cast
/// to int32 defines it as the highest value.
tg_cast_limits cast_limits(const Convert& op, DType to);

/// Whether a convolution has padding and a float weight that is NaN or infinite. Padding takes no
/// part in a sum, so a kernel that multiplies it as zeros would make NaN of the output's border.
bool pads_against_non_finite_weights(const Graph& graph, const Node& convolution);

/// The loops that broadcast a dense tensor of bytes to a larger shape.
std::vector<kernels::CopyAxis> broadcast_copy(const Shape& from, const Shape& to);

/// One box of a strided copy as loops over bytes, given each side's steps per axis in bytes.
struct BoxCopy {
  int64_t source_offset = 0;
  int64_t target_offset = 0;
  /// One per axis of the output and one over an element's bytes, not yet merged.
  std::vector<kernels::CopyAxis> axes;
};
BoxCopy box_copy(const StridedCopy& op, size_t box, const Shape& source_steps,
                 const Shape& target_steps, int64_t element_bytes);

}  // namespace tegula
