#pragma once

#include "backends/backend.h"
#include "backends/host_kernel.h"

namespace tegula {

/// Runs the kernels one after another. A joined one takes the place of its nodes' kernels.
LoadedPartition load_on_host(const Graph& graph, int64_t first_node,
                             std::vector<HostKernel> kernels, std::vector<JoinedKernel> joined,
                             std::span<const Interval> loops);

}  // namespace tegula
