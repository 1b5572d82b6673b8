#pragma once

#include "graph/graph.h"

namespace tegula {

/// By tensor: whether the floats that lead to it must round as those of `reference` do. A quantized
/// model gives the same bytes on every backend, even where it goes through floats or ends in them.
/// That cannot hold after a product of floats, until its result has been quantized.
std::vector<bool> exact_tensors(const Graph& graph);

}  // namespace tegula
