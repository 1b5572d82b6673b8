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
  const Frame& frame;
  TensorId tensor;
  const uint8_t* start = frame.tensors[tensor];
  int64_t first_byte = 0;
  bool is_band = false;

  const uint8_t* at(int64_t byte) const { return start + (byte - first_byte); }

  /// An element of any input of the node, which may be this one.
  template <typename T>
  const T* of(TensorId id, int64_t element) const {
    const int64_t byte = element * int64_t{sizeof(T)};
    return reinterpret_cast<const T*>(id == tensor ? at(byte) : frame.tensors[id] + byte);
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

  /// Where it can: computes some rows, numbered through the batch, and puts the first at `out`.
  /// For a node that works element by element, each element is a row.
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

/// A kernel whose `rows` are the elements of the node's output.
inline HostKernel by_elements(const Graph& graph, const Node& node, int64_t cycles,
                              const HostKernel::Rows& rows, int64_t scratch_bytes = 0) {
  const Tensor& output = graph.output(node);
  const auto run = [rows, from = node.inputs[0], to = node.outputs[0],
                    width = size_of(output.type)](const Frame& frame, uint8_t* scratch,
                                                  Interval share) {
    rows({frame, from}, share, frame.tensors[to] + share.begin * width, scratch);
  };
  HostKernel kernel = shared_kernel(output.elements(), cycles, run, scratch_bytes);
  kernel.rows = rows;
  return kernel;
}

}  // namespace tegula
