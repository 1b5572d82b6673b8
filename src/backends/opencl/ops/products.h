#pragma once

#include "backends/opencl/ops/ops.h"

// Sums of products, and how they become outputs. Tiles add up 8-bit products as floats, which GPUs
// multiply fastest, in runs whose sums stay below 2^24 and so are exact.
namespace tegula::opencl {

struct Finish {
  const Tensor& output;
  Clamp clamp;
  Rounding rounding = Rounding::kTwice;

  /// Whether vectors can do it, for int8 sums of that depth and bias.
  bool suits_vectors(int64_t depth, int64_t largest_bias) const;

  /// An expression for the output, from a `long sum` and that multiplier.
  std::string of_sum(std::string_view fraction, std::string_view exponent) const;

  /// Statements that declare `result`, from a vector `sum`, and `terms`, which points at the biases
  /// of its lanes, followed for integers by their fractions and their exponents.
  std::string of_vector(int lanes) const;
};

/// The argument `all_terms`: in blocks of `lanes`, which start anew for each of `groups`.
Argument terms_of(const Site& site, int64_t groups, int lanes, bool folds_zero_point);

/// A convolution, or a batch of matrix products as pointwise ones.
struct Tiles {
  Window window;
  Shape input;
  Shape output;
  int64_t groups = 1;
  bool has_weights_per_image = false;
  DType type = DType::kInt8;
  int32_t weight_zero_point = 0;
  int lanes = 4;
  int32_t input_zero_point = 0;  ///< Unless the bias allows for it.

  int64_t depth() const { return input[3] / groups; }
  int64_t blocks_per_group() const { return divide_up(output[3] / groups, lanes); }

  /// Its arguments are `in`, `out`, `all_terms`, `padding` (a pixel's depth of the zero point), and
  /// `weights` as [group, block, tap, depth, lane].
  Kernel kernel(const Finish& finish, std::vector<Argument> arguments) const;
};

Kernel depthwise_kernel(const Convolution& op, const Site& site, const Finish& finish);

}  // namespace tegula::opencl
