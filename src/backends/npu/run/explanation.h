#pragma once

#include "backends/npu_backend.h"
#include "target/target.h"

// Why a layer costs what it does, in words.
namespace tegula::npu {

/// The cycles for which each resource of the NPU worked for one layer.
struct Busy {
  uint64_t compute = 0;  ///< The busiest core.
  uint64_t streams = 0;  ///< The busiest channel.
  uint64_t control = 0;  ///< The sequencer.
  uint64_t instructions = 0;
};

/// From the sum of the layer's counters, and its nodes.
NpuProfile::Explanation explain(LayerId layer, const Counters& counters, const Busy& busy,
                                const Graph& graph, std::span<const Node> nodes,
                                const Timing& timing);

}  // namespace tegula::npu
