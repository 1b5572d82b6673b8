#pragma once

#include "import/onnx/operator.h"

// Each operator that is supported, with the function that lowers it to primitives.
namespace tegula::onnx {

struct Lowering {
  std::function<Results(const Operator&)> lower;
  /// The known attributes, separated by spaces. A later opset's new attribute is refused, never
  /// ignored.
  std::string_view attributes;
  bool takes_sequences = false;
  /// For an operator that quantizes its first input: to what, if it has 8 or 16 bits and one
  /// constant scale. It is asked before that input is there.
  std::function<std::optional<Value>(const Operator&)> quantization;
};

inline Lowering on_sequences(std::function<Results(const Operator&)> lower,
                             std::string_view attributes = "") {
  return {std::move(lower), attributes, true};
}

using Lowerings = ByName<Lowering>;

const Lowerings& lowerings();

Lowerings activation_lowerings();
Lowerings attention_lowerings();
Lowerings binary_lowerings();
Lowerings block_lowerings();
Lowerings grouped_attention_lowerings();
Lowerings scatter_lowerings();
Lowerings random_lowerings();
Lowerings linear_attention_lowerings();
Lowerings choosing_lowerings();
Lowerings bit_lowerings();
Lowerings control_lowerings();
Lowerings convolution_lowerings();
Lowerings einsum_lowerings();
Lowerings fused_attention_lowerings();
Lowerings fusion_lowerings();
Lowerings indexing_lowerings();
Lowerings layout_lowerings();
Lowerings loss_lowerings();
Lowerings matrix_lowerings();
Lowerings normalization_lowerings();
Lowerings pooling_lowerings();
Lowerings qoperator_lowerings();
Lowerings quantized_lowerings();
Lowerings recurrent_lowerings();
Lowerings reduction_lowerings();
Lowerings resize_lowerings();
Lowerings sampling_lowerings();
Lowerings sequence_lowerings();
Lowerings signal_lowerings();

/// The type and quantization of a QuantizeLinear's result, if it has 8 or 16 bits and one constant
/// scale.
std::optional<Value> fixed_quantization(const Operator& quantize_linear);

/// Converts a zero point of the source model to the stored one, which for uint8 is 128 lower.
int32_t stored_zero_point(int64_t source, bool is_unsigned);

bool is_quantized_alike(const Value& a, const Value& b);

/// A function of each element. Between 8-bit tensors, it is a table.
Operand map_elements(const Operator& op, const Operand& x,
                     const std::function<Value(const Value&)>& function);

/// Converts operands to one type and quantization, so that they can be rearranged together.
std::vector<Operand> unified(const Operator& op, std::vector<Operand> operands);

/// As NumPy's matmul.
Value matrix_product(const Value& a, const Value& b);

/// Makes negative indices count from the start, by adding the axis's size. `sizes` has one size, or
/// one for each column.
Value from_start(const Value& indices, const Shape& sizes);
/// The same for points that index the axes of `data` from that one on.
Value points_in(const Value& data, const Value& points, int64_t first_axis);

/// An input that no file gives Attention: the length of its past, where that is not the past's
/// size.
inline constexpr size_t kPastLengthInput = 7;

/// For int64 results of an operator whose input may be a narrower type that an int64 holds.
inline Operand as_indices(const Operand& x) { return x.typed(kInt64Code); }

}  // namespace tegula::onnx
