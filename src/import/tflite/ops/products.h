#pragma once

#include "import/tflite/ops/table.h"
#include "import/tflite/sampling.h"

// Sums of products with constant weights, in every mix of types: float, integer, and hybrid, where
// float inputs are quantized at run time to be multiplied by 8-bit weights.
namespace tegula::tflite {

struct Weights {
  Value values;               ///< [out, y, x, in / groups]
  std::vector<float> scales;  ///< One per output channel, for integers.
  bool has_one_scale = false;
  std::optional<Value> bias;

  /// `source` has the quantization, and `arranged` its elements in the graph's order.
  Weights(const Value& source, const Value& arranged, std::optional<Value> its_bias);
  /// From [out, in].
  Weights(const Value& matrix, std::optional<Value> its_bias);
};

/// How the sums become the output.
struct Epilogue {
  Value output;
  Clamp clamp;
  Rounding rounding = Rounding::kTwice;
  /// The real multiplier, from the scales of the input, the weights and the output.
  double (*multiplier)(float, float, float) = product_in_float64;
  bool is_asymmetric = false;  ///< For hybrid sums.

  static double product_in_float64(float x, float w, float y) {
    return static_cast<double>(x) * w / y;
  }
  static double product_in_float32(float x, float w, float y) {
    return static_cast<double>(x * w) / y;
  }
  static double all_in_float32(float x, float w, float y) { return x * w / y; }
};

/// For weights with a single scale, TFLite 2.19 multiplies it by the input's scale in float32.
inline auto single_scale_rule(const Operator& op) {
  return op.follows(Numerics::kTflite) ? Epilogue::product_in_float32
                                       : Epilogue::product_in_float64;
}

/// A hybrid convolution quantizes each image by its own range.
Value convolve(const Value& input, const Weights& weights, const Window& window,
               const Epilogue& epilogue);

/// From [rows, in] to [rows, out]. A hybrid product quantizes each row by its own range.
Value multiply(const Value& input, const Weights& weights, const Epilogue& epilogue);

/// Each row of floats quantized and stored as int16, and each row's scale.
std::pair<Value, Value> quantize_rows(const Value& rows, bool is_asymmetric);

/// Leaves bad parameters as they are, for shape inference to refuse.
Window padded(Window window, file::Padding padding, const Value& input);

/// TFLite's C structs number the paddings otherwise than its files.
file::Padding padding_in_struct(int64_t code);

}  // namespace tegula::tflite
