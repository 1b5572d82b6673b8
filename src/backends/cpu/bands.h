#pragma once

#include "backends/host_kernel.h"

// Convolutions that follow each other can take turns on a band of rows, so that the tensors between
// them never leave the cache.
namespace tegula::cpu {

/// The runs among those nodes. The input of each must stay until its last node is done.
std::vector<Interval> banded_runs(const Graph& graph, Interval nodes,
                                  std::span<const int64_t> last_uses);

/// From the kernels of a run's nodes.
JoinedKernel join_in_bands(const Graph& graph, Interval run, std::span<const HostKernel> kernels);

}  // namespace tegula::cpu
