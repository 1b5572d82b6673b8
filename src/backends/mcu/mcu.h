#pragma once

#include "backends/host_backend.h"

/// The kernels that `split` gives a microcontroller. In the runtime, their portable versions run on
/// the host's processor, on one thread.
namespace tegula::mcu {

Status check(const Graph& graph, const Node& node);
const Backend& run_half();

}  // namespace tegula::mcu
