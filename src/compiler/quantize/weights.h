#pragma once

#include "compiler/quantize/correlations.h"

namespace tegula::quantize {

/// With fewer weights for each result, the scales take much of what is saved, and errors average
/// less.
inline constexpr int64_t kLeastDepth = 32;

/// Symmetric steps. A row has the weights of one output channel.
struct RoundedWeights {
  Constant steps;             ///< As int8.
  std::vector<float> scales;  ///< For each block of each row.
  /// For each row's bias. With correlations, it makes up for what rounding does to the average
  /// input.
  std::vector<float> corrections;
  double error = 0;  ///< Of the weights themselves, relative to them.
};

struct WeightFormat {
  int32_t most = INT8_MAX;
  int64_t block = INT64_MAX;  ///< So many weights of a row share a scale.
  /// Weights that are nearly zero take coarser steps, so that their bias still fits 32 bits at this
  /// scale of the input.
  float least_input_scale = INFINITY;
};

/// With correlations, each weight's rounding error is passed on to those whose inputs vary with its
/// own, so that the errors cancel in the sum. Without, each weight gets its nearest step.
RoundedWeights round_weights(const Tensor& weights, std::span<const float> bias,
                             const WeightFormat& format, const Correlations* correlations = nullptr,
                             int64_t groups = 1);

}  // namespace tegula::quantize
