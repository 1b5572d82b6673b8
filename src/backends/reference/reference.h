#pragma once

#include "backends/host_executable.h"

/// Each primitive written as its definition reads. It runs every valid node.
namespace tegula::reference {

HostKernel prepare(const Graph& graph, const Node& node, WeightStore& store);

/// The output of a node whose inputs are all constants.
Result<Bytes> evaluate(const Graph& graph, const Node& node);

}  // namespace tegula::reference
