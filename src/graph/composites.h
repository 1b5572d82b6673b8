#pragma once

#include "graph/graph.h"

namespace tegula {

/// Finds each composite's nodes again. It drops a composite that is no longer one run of nodes
/// from its inputs to its output, or that has a step whose result is needed elsewhere.
void locate_composites(Graph& graph);

/// For a graph from a file that is valid otherwise: the above would change nothing.
Status check_composites(const Graph& graph);

}  // namespace tegula
