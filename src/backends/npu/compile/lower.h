#pragma once

#include "backends/npu/compile/filter.h"
#include "backends/npu/compile/operation.h"
#include "package/package.h"

namespace tegula::npu {

/// A partition as operations on values, which no layout has shaped yet.
struct LoweredPartition {
  std::vector<Value> values;
  std::vector<Operation> operations;
};

/// The error says why the node cannot run on that layout.
Status check_node(const Graph& graph, const Node& node, const Layout& layout);

/// The border's tensors are dense in DRAM; copies are added where their channels need padding.
Result<LoweredPartition> lower_partition(const Graph& graph, Interval nodes, const Border& border,
                                         Filter& filter);

}  // namespace tegula::npu
