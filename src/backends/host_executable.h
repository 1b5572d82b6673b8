#pragma once

#include "backends/host_kernel.h"

namespace tegula {

struct HostProgram {
  std::unique_ptr<Executable> executable;
  int64_t scratch_bytes = 0;  ///< Per worker.
};

std::vector<HostKernel> prepare_nodes(const Graph& graph, Interval nodes,
                                      const PrepareKernel& prepare, WeightStore& store);

/// Runs the kernels one after another. The joined ones are in order.
HostProgram load_on_host(const Graph& graph, int64_t first_node, std::vector<HostKernel> kernels,
                         std::vector<JoinedKernel> joined = {});

}  // namespace tegula
