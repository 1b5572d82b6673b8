#pragma once

#include "graph/graph.h"

namespace tegula {

/// Removes the nodes that neither an output nor a state needs.
void remove_unneeded_nodes(Graph& graph);

}  // namespace tegula
