#pragma once

#include "graph/graph.h"

namespace tegula {

/// Whether running the graph on one batch after another is the same as running it on a larger
/// batch. The error names what mixes samples.
Status check_samples_stay_apart(const Graph& graph);

}  // namespace tegula
