#pragma once

#include "export/export.h"

// Changes to a graph's inputs and outputs. Each is recorded in `result`.
namespace tegula::exporting {

/// An importer transposes NCHW maps on their way to and from a convolution. This removes those
/// transpositions, so the inputs and outputs become NHWC. One that the model itself has stays.
void put_channels_last(Graph& graph, Exported& result);

/// float16 and bfloat16 become float32, which is what the graph computes in.
void widen_float_ports(Graph& graph, Exported& result);

}  // namespace tegula::exporting
