#pragma once

#include "backends/host_kernel.h"

namespace tegula {

struct HostProgram {
  std::unique_ptr<Executable> executable;
  int64_t scratch_bytes = 0;  ///< Per worker.
};

/// Runs the nodes one after another.
HostProgram load_on_host(const Graph& graph, Interval nodes, const PrepareKernel& prepare,
                         WeightStore& store);

}  // namespace tegula
