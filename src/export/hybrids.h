#pragma once

#include <map>

#include "graph/graph.h"

namespace tegula::exporting {

/// What is left to know of a product whose float input is quantized at run time.
struct Hybrid {
  std::vector<float> weight_scales;
  bool is_asymmetric = false;
  int64_t rows = 1;  ///< Each has a scale of its own.
};

/// Finds the nodes that make up each such product, and puts one convolution from floats to floats
/// in their place. It has the 8-bit weights, so the graph is no longer one that a backend can run.
/// The result is by that convolution's output.
std::map<TensorId, Hybrid> join_hybrids(Graph& graph);

}  // namespace tegula::exporting
