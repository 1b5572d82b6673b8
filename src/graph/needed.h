#pragma once

#include "graph/graph.h"

namespace tegula {

/// Removes the nodes that neither an output nor a state needs.
void remove_unneeded_nodes(Graph& graph);

/// Marks each layer that has lost all the nodes that it had `before` as fused into one that read
/// their results.
void credit_idle_layers(Graph& graph, std::span<const Node> before);

}  // namespace tegula
