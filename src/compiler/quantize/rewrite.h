#pragma once

#include "compiler/quantize/choices.h"
#include "compiler/quantize/curves.h"
#include "compiler/quantize/quantized_graph.h"
#include "compiler/quantize/weights.h"

namespace tegula::quantize {

/// What all the graphs of one search share.
struct Parts {
  std::map<TensorId, RoundedWeights> weights;  ///< By each convolution's result.
  Tables tables;
};

struct IntegerGraph : QuantizedGraph {
  /// The float graph's tensors that are rounded to 8 bits, each with the tensor that has its steps.
  std::map<TensorId, TensorId> roundings;
};

/// Its multipliers and tables are those that TFLite makes of its scales, so it exports exactly.
IntegerGraph rewrite(const Graph& graph, const Choices& choices, Parts& parts);

}  // namespace tegula::quantize
