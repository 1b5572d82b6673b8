#pragma once

#include <map>

#include "graph/graph.h"

// Finds the operators that a format has in the primitives that importers made of them.
namespace tegula::exporting {

/// PyTorch flattens a map channel by channel before a dense layer. This reorders that layer's
/// weights, so that the map needs no transposition.
void fold_transpositions_into_weights(Graph& graph);

/// Older exporters write GELU and hard swish out as arithmetic.
void find_written_out_functions(Graph& graph);

/// Drops the taps at a convolution's edges that only ever read padding, as with a large dilation.
void drop_idle_taps(Graph& graph);

/// The padding after the input that some window reads.
int64_t padding_read_after(const WindowAxis& axis, int64_t inputs, int64_t outputs);

/// Nodes that together enlarge an NHWC map of real numbers by repeating each pixel a whole number
/// of times.
struct Upsampling {
  Interval nodes;
  TensorId input = 0;
  TensorId output = 0;
};
/// By their first nodes.
std::map<int64_t, Upsampling> find_upsamplings(const Graph& graph);

}  // namespace tegula::exporting
