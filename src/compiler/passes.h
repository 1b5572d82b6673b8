#pragma once

#include "graph/graph.h"

// Rewrites that keep every output byte, whatever the backend.
namespace tegula {

/// Moves zero-point padding that only convolutions read into their windows.
void fuse_padding(Graph& graph);

/// Removes the tensors that no node, input or output names.
void prune_tensors(Graph& graph);

/// Makes constants with equal bytes refer to the same memory, in whichever graph they are.
void share_constants(std::span<Graph> graphs);

}  // namespace tegula
