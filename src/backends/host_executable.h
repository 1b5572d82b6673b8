#pragma once

#include <functional>

#include "backends/executable.h"
#include "backends/weight_store.h"
#include "base/arithmetic.h"

namespace tegula {

/// One node, prepared to run on the host processor.
struct HostKernel {
  std::function<void(const Frame&)> run;
  int64_t scratch_bytes = 0;
};

using PrepareKernel = HostKernel (*)(const Graph&, const Node&, WeightStore&);

struct HostProgram {
  std::unique_ptr<Executable> executable;
  int64_t scratch_bytes = 0;  ///< Per worker.
};

/// Runs the nodes one after another. A reshape costs nothing where the arena made it an alias.
HostProgram load_on_host(const Graph& graph, Interval nodes, PrepareKernel prepare,
                         WeightStore& store);

HostKernel prepare_reshape(const Graph& graph, const Node& node);

}  // namespace tegula
