#pragma once

#include "import/onnx/ops/table.h"

// Sums of products of an input and weights: in float, between 8-bit tensors, or as raw integers.
namespace tegula::onnx {

struct Terms {
  Operand input;
  Value weights;               ///< In the source's order of axes.
  std::optional<Value> bias;   ///< One per output channel, as are the gains.
  std::optional<Value> gains;  ///< The multipliers from 8-bit sums to the result.
  Value like;                  ///< Has the result's type and quantization.

  /// Where the result is not quantized, or the bias cannot be at the sums' scale, that bias is
  /// added in float32, to the sums times that scale, `steps`.
  struct RealBias {
    Value steps;
    std::optional<Value> bias;
  };
  std::optional<RealBias> real_bias;
  /// Of an 8-bit input, where the run may compute it. Its share is taken off the sums afterwards.
  std::optional<Value> zero_point;

  /// In 8 bits if the input and the constant weights are. The weights have their
  /// output channels along `axis`.
  static Terms of(const Operator& op, const Operand& input, const Operand& given, int64_t axis,
                  const std::optional<Operand>& bias);

  /// Integers minus their zero points, which are inputs 2 and 3, with int32 sums. A list of zero
  /// points lies along `input_axis` or `weight_axis`.
  static Terms raw(const Operator& op, int64_t input_axis, int64_t weight_axis);

  /// Makes the operator's result from the sums, whose channels are stored last.
  Operand result(const Value& stored, Shape places = {}) const;
};

/// `map` is [batch, ..., in] and `kernel` [out, ..., in / groups], with a window for each axis
/// between.
Value convolve(Value map, Value kernel, std::vector<WindowAxis> windows, const Terms& terms);

/// [batch, m, k] by [batch, n, k], for any plain type. int16 gives int32.
Value multiply_batches(const Value& a, const Value& b);

}  // namespace tegula::onnx
