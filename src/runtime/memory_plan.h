#pragma once

#include "backends/backend.h"

namespace tegula {

/// How one input or output meets the graph.
struct PortPlan {
  /// Those that lie in the port's own memory: its tensor, and that under other shapes. Empty for an
  /// output whose bytes lie elsewhere, and so are copied to it.
  std::vector<TensorId> tensors;
  bool is_npu_only = false;  ///< Nothing on the host touches it, so it may lie on the card.
};

/// Where a context keeps the tensors that the host touches, for one shape group.
struct MemoryPlan {
  /// By tensor; none for constants, inputs, outputs, states and a device's own.
  std::vector<std::optional<int64_t>> offsets;
  int64_t arena_bytes = 0;
  std::vector<PortPlan> inputs;
  std::vector<PortPlan> outputs;
  std::vector<PortPlan> next_states;  ///< Each is written in place, as an output is.
};

MemoryPlan plan_memory(const Graph& graph, std::span<const PartitionView> partitions);

}  // namespace tegula
