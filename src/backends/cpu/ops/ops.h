#pragma once

#include <algorithm>

#include "backends/host_executable.h"

namespace tegula::cpu {

Status check(const Convolution& op, const Graph& graph, const Node& node);

HostKernel prepare(const Binary& op, const Graph& graph, const Node& node);
HostKernel prepare(const Convert& op, const Graph& graph, const Node& node);
HostKernel prepare(const Convolution& op, const Graph& graph, const Node& node, WeightStore& store);
HostKernel prepare(const Lookup& op, const Graph& graph, const Node& node);
HostKernel prepare(const Pool& op, const Graph& graph, const Node& node);
HostKernel prepare(const Reduce& op, const Graph& graph, const Node& node);
HostKernel prepare(const Softmax& op, const Graph& graph, const Node& node);
HostKernel prepare(const StridedCopy& op, const Graph& graph, const Node& node);

/// How many workers repay being woken, for work that takes one thread about `cycles`.
inline int workers_for(const Frame& frame, int64_t cycles) {
  constexpr int64_t kCyclesPerWorker = 12'000;
  return static_cast<int>(std::clamp<int64_t>(cycles / kCyclesPerWorker, 1, frame.workers.count()));
}

/// Calls `job(worker, share)` for even shares of `items`.
template <typename Job>
void share_out(const Frame& frame, int64_t items, int64_t cycles, const Job& job) {
  const int workers = static_cast<int>(std::min<int64_t>(workers_for(frame, cycles), items));
  frame.workers.run(workers, [&](int worker) { job(worker, even_share(items, workers, worker)); });
}

}  // namespace tegula::cpu
