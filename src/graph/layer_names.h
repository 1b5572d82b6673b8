#pragma once

#include "graph/graph.h"

// The names by which an option chooses layers.
namespace tegula {

/// From the widest to the narrowest: its operator type, each module that it lies in, its node and
/// its own name. They point into the layer.
std::vector<std::string_view> names_of(const Layer& layer);

/// The layers that have the name among their `names_of`. It fails if there is none.
Result<std::vector<LayerId>> layers_called(const Graph& graph, std::string_view name);

}  // namespace tegula
