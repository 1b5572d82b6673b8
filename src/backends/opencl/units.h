#pragma once

#include "backends/opencl/opencl.h"

namespace tegula::opencl {

/// Nodes that run as one, with only the last one's outputs in memory: a node and the elementwise
/// nodes that follow from it, or a composite.
struct Unit {
  Interval nodes;
  const Composite* composite = nullptr;
};

std::vector<Unit> units_of(const PartitionView& view, const Limits& limits);

}  // namespace tegula::opencl
