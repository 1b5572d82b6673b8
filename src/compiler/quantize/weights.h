#pragma once

#include "compiler/quantize/statistics.h"
#include "graph/graph.h"

namespace tegula::quantize {

struct Int8Filter {
  Tensor weights;
  Tensor bias;
  std::vector<double> sum_scales;  ///< Per output channel, the real value of a sum of 1.
};

/// Symmetric, with a scale for each output channel. The bias makes up for what rounding the weights
/// adds to the average input.
Int8Filter quantize_filter(const Graph& graph, const Node& convolution, float input_scale,
                           const Statistics& input);

}  // namespace tegula::quantize
