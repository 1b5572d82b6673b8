#pragma once

#include "backends/host_executable.h"

/// The kernels that `split` gives a microcontroller. In the runtime, their portable versions run on
/// the host's processor, on one thread.
namespace tegula::mcu {

Status check(const Graph& graph, const Node& node);
HostKernel prepare(const Graph& graph, const Node& node, WeightStore& store);

}  // namespace tegula::mcu
