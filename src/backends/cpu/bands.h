#pragma once

#include "backends/backend.h"
#include "backends/host_kernel.h"

// Convolutions, and nodes that work element by element, can take turns on a band of rows where they
// follow each other. The tensors between them then never leave the cache.
namespace tegula::cpu {

/// What a run's nodes read from outside it must stay until its last node is done.
std::vector<Interval> banded_runs(const PartitionView& view);

/// From the kernels of a run's nodes.
JoinedKernel join_in_bands(const Graph& graph, Interval run, std::span<const HostKernel> kernels);

}  // namespace tegula::cpu
