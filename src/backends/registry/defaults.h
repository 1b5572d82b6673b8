#pragma once

#include "backends/host_backend.h"
#include "backends/npu_backend.h"

/// What is used where the user does not choose. No other code names a backend.
namespace tegula::defaults {

BackendList on_host();
BackendList on_npu();
BackendList for_split();
/// The first is the one that is tuned.
BackendList for_tuning();

/// The backend that defines every result, and that the others are compared with.
const HostBackend& reference();
inline BackendList reference_alone() { return {&reference()}; }

/// Together they run every valid graph, the faster first.
std::vector<const HostBackend*> complete_on_host();
BackendList complete_list();

const NpuBackend& npu_family();
NpuTarget target();

/// The targets of the NPUs that follow the host among the devices.
std::vector<NpuTarget> device_targets();

}  // namespace tegula::defaults
