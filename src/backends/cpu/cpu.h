#pragma once

#include "backends/host_executable.h"

namespace tegula::cpu {

/// The error says why the node cannot run here.
Status check(const Graph& graph, const Node& node);

/// Packs the weights of a node that passed `check`.
HostKernel prepare(const Graph& graph, const Node& node, WeightStore& store);

}  // namespace tegula::cpu
