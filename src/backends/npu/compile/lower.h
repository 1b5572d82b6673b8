#pragma once

#include "backends/npu/compile/lowering.h"
#include "package/package.h"

namespace tegula::npu {

/// The error says why the node cannot run on that layout.
Status check_node(const Graph& graph, const Node& node, const ArrayLayout& layout);

/// The border's tensors are dense in DRAM; copies are added where their channels need padding.
Result<LoweredPartition> lower_partition(const Graph& graph, Interval nodes, const Border& border,
                                         const ArrayLayout& smallest, Filter& filter);

}  // namespace tegula::npu
