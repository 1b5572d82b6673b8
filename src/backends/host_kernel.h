#pragma once

#include <algorithm>
#include <functional>

#include "backends/executable.h"
#include "backends/weight_store.h"
#include "base/arithmetic.h"

namespace tegula {

/// One of the equal parts of a node's work. Any thread may do it, with scratch area `index`.
/// The first is always the caller's, and only that one may set the frame's fault.
struct Part {
  int index;
  int count;
  /// For a joined kernel's first part in a profiled run: by node, to move time from the first.
  double* milliseconds = nullptr;

  Interval of(int64_t items) const {
    return count == 1 ? Interval{0, items} : even_share(items, count, index);
  }
};

/// A tensor, or a band of its rows.
struct InputRows {
  const uint8_t* start;
  int64_t first_byte = 0;
  bool is_band = false;

  const uint8_t* at(int64_t byte) const { return start + (byte - first_byte); }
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

  /// Where it can: computes some rows, numbered through the batch, and puts the first at `out`.
  using Rows = std::function<void(InputRows, Interval rows, uint8_t* out, uint8_t* scratch)>;
  Rows rows;

  int parts(int workers) const {
    return static_cast<int>(
        std::clamp<int64_t>(std::min(cycles / kLeastCyclesPerPart, items), 1, workers));
  }

  void run(const Frame& frame, Part own) const { part ? part(frame, own) : whole(frame); }

  /// All of it, on the frame's workers.
  void run(const Frame& frame) const;
};

/// Does the work of several nodes, unless there are more workers than it suits.
struct JoinedKernel {
  Interval nodes;
  int64_t most_workers;
  HostKernel kernel;
};

/// A kernel that calls `body(frame, scratch, share)` for even shares of `items`.
template <typename Body>
HostKernel shared_kernel(int64_t items, int64_t cycles, Body body, int64_t scratch_bytes = 0) {
  const auto part = [items, body = std::move(body)](const Frame& frame, Part own) {
    body(frame, frame.scratch[own.index], own.of(items));
  };
  return {{}, scratch_bytes, part, items, cycles};
}

}  // namespace tegula
