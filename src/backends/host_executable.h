#pragma once

#include <algorithm>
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

/// Runs the nodes one after another.
HostProgram load_on_host(const Graph& graph, Interval nodes, PrepareKernel prepare,
                         WeightStore& store);

/// Calls `job(worker, share)` for even shares of `items`, on as many workers as repay being woken
/// for work that takes one thread about `cycles`.
template <typename Job>
void share_out(const Frame& frame, int64_t items, int64_t cycles, const Job& job) {
  constexpr int64_t kCyclesPerWorker = 12'000;
  const auto workers = static_cast<int>(
      std::clamp<int64_t>(std::min(cycles / kCyclesPerWorker, items), 1, frame.workers.count()));
  frame.workers.run(workers, [&](int worker) { job(worker, even_share(items, workers, worker)); });
}

}  // namespace tegula
