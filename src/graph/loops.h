#pragma once

// Runs of nodes that repeat, from a `LoopBegin` to its `LoopEnd`.

#include "graph/graph.h"

namespace tegula {

/// Of a loop, times those of the loops around it.
inline constexpr int64_t kMostLoopRounds = int64_t{1} << 24;
inline constexpr size_t kMostNestedLoops = 4;

/// The nodes of each loop, both ends included, in the order of their beginnings.
std::vector<Interval> loops_of(const Graph& graph);

/// For a graph whose nodes are each valid by themselves.
Status check_loops(const Graph& graph);

/// Moves the last use of what a loop reads from before it to the loop's end.
void keep_through_loops(const Graph& graph, std::span<int64_t> last_uses);

/// Writes out each loop of at most so many rounds. The tensors outside it keep their ids.
Status unroll_loops(Graph& graph, int64_t most_rounds = kMostLoopRounds);

}  // namespace tegula
