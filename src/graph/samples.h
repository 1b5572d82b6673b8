#pragma once

#include "graph/graph.h"

namespace tegula {

/// Where the samples of a batch lie in a tensor: one after another along `axis`, and all of them
/// `outer` times over if a reshape has merged earlier axes into that one.
struct SampleAxis {
  size_t axis = 0;
  int64_t outer = 1;

  bool operator==(const SampleAxis&) const = default;
};

/// By tensor, where each input is `samples` samples along its first axis. A constant has none.
/// The error names what mixes samples.
Result<std::vector<std::optional<SampleAxis>>> follow_samples(const Graph& graph, int64_t samples);

/// Whether running the graph on one batch after another gives what a larger batch would.
/// The error says why not.
Status check_repeatable(const Graph& graph);

}  // namespace tegula
