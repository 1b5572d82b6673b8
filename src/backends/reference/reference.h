#pragma once

#include "backends/host_executable.h"

/// Each primitive written as its definition reads. It runs every valid node.
namespace tegula::reference {

HostKernel prepare(const Graph& graph, const Node& node, WeightStore& store);

}  // namespace tegula::reference
