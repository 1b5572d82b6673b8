#pragma once

#include "backends/opencl/ops/ops.h"

// Sums of products, and how they become outputs. Tiles add up 8-bit products as floats, which GPUs
// multiply fastest, in runs whose sums stay below 2^24 and so are exact.
namespace tegula::opencl {

struct Epilogue {
  const Tensor& output;
  Clamp clamp;
  Rounding rounding = Rounding::kTwice;

  /// Whether `of_vector` can handle int8 sums of this depth and bias.
  bool suits_vectors(int64_t depth, int64_t largest_bias) const;

  /// An expression for the output, from a `long sum` and that multiplier.
  std::string of_sum(std::string_view fraction, std::string_view exponent) const;

  /// Statements that declare `result`. They read a vector `sum`, and a pointer `terms` to the
  /// biases of its lanes, which for integers are followed by their fractions and their exponents.
  std::string of_vector(int lanes) const;
};

/// The kernel argument `all_terms`: the `terms` of every channel, in blocks of `lanes`. Each of the
/// `groups` starts a new block.
Argument terms_of(const Site& site, int64_t groups, int lanes, bool folds_zero_point);

/// A convolution, or a batch of matrix products expressed as pointwise convolutions.
struct Tiles {
  Window window;
  Shape input;
  Shape output;
  int64_t groups = 1;
  bool has_weights_per_image = false;
  DType type = DType::kInt8;
  int32_t weight_zero_point = 0;
  int lanes = 4;
  int32_t input_zero_point = 0;  ///< 0 if it is folded into the bias.

  int64_t depth() const { return input[3] / groups; }
  int64_t blocks_per_group() const { return divide_up(output[3] / groups, lanes); }

  /// Its arguments are `in`, `out`, `all_terms`, `padding` (`depth()` copies of the zero point),
  /// and `weights` as [group, block, tap, depth, lane].
  Kernel kernel(const Epilogue& epilogue, std::vector<Argument> arguments) const;
};

Kernel depthwise_kernel(const Convolution& op, const Site& site, const Epilogue& epilogue);

}  // namespace tegula::opencl
