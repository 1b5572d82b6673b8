#pragma once

#include "graph/graph.h"

namespace tegula {

/// Checks a primitive against its inputs and the types of its outputs, and gives their shapes.
/// Backends rely on everything that is checked here.
Result<std::vector<Shape>> infer_shapes(const Graph& graph, const Primitive& op,
                                        const std::vector<TensorId>& inputs,
                                        std::span<const DType> output_types);

}  // namespace tegula
