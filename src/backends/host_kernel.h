#pragma once

#include <algorithm>
#include <functional>

#include "backends/executable.h"
#include "backends/weight_store.h"
#include "base/arithmetic.h"

namespace tegula {

/// One of the equal parts of a node's work. Worker `index` does it.
struct Part {
  int index;
  int count;

  Interval of(int64_t items) const {
    return count == 1 ? Interval{0, items} : even_share(items, count, index);
  }
};

/// One node, prepared to run on the host processor. It has either `whole` or `part`.
struct HostKernel {
  /// Less than this does not repay waiting for another core, and fetching what it wrote.
  static constexpr int64_t kLeastCyclesPerPart = 1500;

  std::function<void(const Frame&)> whole;
  int64_t scratch_bytes = 0;  ///< Per worker.
  std::function<void(const Frame&, Part)> part;
  int64_t items = 1;   ///< The most parts that have any work.
  int64_t cycles = 0;  ///< Roughly, on one thread.

  int parts(int workers) const {
    return static_cast<int>(
        std::clamp<int64_t>(std::min(cycles / kLeastCyclesPerPart, items), 1, workers));
  }

  void run(const Frame& frame, Part own) const { part ? part(frame, own) : whole(frame); }

  /// All of it, on the frame's workers.
  void run(const Frame& frame) const {
    const int count = parts(frame.workers.count());
    frame.workers.run(count, [&](int worker) { run(frame, {worker, count}); });
  }
};

/// A kernel that calls `job(frame, scratch, share)` for even shares of `items`.
template <typename Job>
HostKernel shared_kernel(int64_t items, int64_t cycles, Job job, int64_t scratch_bytes = 0) {
  const auto part = [items, job = std::move(job)](const Frame& frame, Part own) {
    job(frame, frame.scratch[own.index], own.of(items));
  };
  return {{}, scratch_bytes, part, items, cycles};
}

using PrepareKernel = std::function<HostKernel(const Graph&, const Node&, WeightStore&)>;

}  // namespace tegula
