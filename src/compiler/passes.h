#pragma once

#include "graph/graph.h"

// Rewrites of a graph, whatever the backend. All but the first two keep every output byte.
namespace tegula {

/// Removes the layers that only turn a float or uint8 input into int8, or an int8 result back.
void strip_wrappers(Graph& graph);

/// Moves clamps into whatever computes their input, and float arithmetic with a constant per
/// channel, such as batch normalisation, into a convolution's weights and bias. Where a map has no
/// convolution before it, a depthwise one can be made, which quantizes better than the arithmetic.
enum class LoneScales : uint8_t { kKeep, kMakeConvolutions };
void fold_into_producers(Graph& graph, LoneScales lone = LoneScales::kKeep);

/// Skips each layer that undoes a transposition, and that one too if nothing else reads it.
void cancel_transpositions(Graph& graph);

/// Moves zero-point padding that only convolutions read into their windows.
void fuse_padding(Graph& graph);

/// Removes the tensors that no node, input or output names.
void prune_tensors(Graph& graph);

/// Makes constants with equal bytes refer to the same memory, in whichever graph they are.
void share_constants(std::span<Graph> graphs);

}  // namespace tegula
