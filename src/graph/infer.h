#pragma once

#include "graph/graph.h"

namespace tegula {

/// Checks a primitive against its inputs and output type, and gives the output's shape.
/// Backends rely on everything that is checked here.
Result<Shape> infer_shape(const Graph& graph, const Primitive& op,
                          const std::vector<TensorId>& inputs, DType output_type);

}  // namespace tegula
