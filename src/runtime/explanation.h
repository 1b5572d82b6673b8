#pragma once

#include "runtime/profile.h"

// Why a layer costs what it does, in words.
namespace tegula {

/// The cycles for which each resource of the NPU worked for one layer.
struct Busy {
  uint64_t compute = 0;  ///< The busiest core.
  uint64_t streams = 0;  ///< The busiest channel.
  uint64_t control = 0;  ///< The sequencer.
  uint64_t instructions = 0;
};

/// Fills `limited_by` and `explanation` from the row's counters and the layer's nodes.
void explain(ProfileRow& row, const Busy& busy, const Graph& graph, std::span<const Node> nodes,
             const Timing& timing);

}  // namespace tegula
