#pragma once

#include <map>

#include "compiler/quantize/correlations.h"
#include "compiler/quantize/quantize.h"
#include "compiler/quantize/quantized_graph.h"

namespace tegula::quantize {

struct WithRoundedWeights : QuantizedGraph {
  std::map<LayerId, double> weight_errors;
};

/// For the schemes whose tensors stay float between layers. Correlations may be missing.
WithRoundedWeights quantize_weights(const Graph& graph, const AllCorrelations& correlations,
                                    const Settings& settings);

}  // namespace tegula::quantize
