#include "backends/registry/defaults.h"

#include "backends/registry/registry.h"

namespace tegula::defaults {
namespace {

const HostBackend* host_named(std::string_view name) {
  return static_cast<const HostBackend*>(*backend_named(name));
}

}  // namespace

BackendList on_host() { return *backends_named("cpu"); }
BackendList on_npu() { return *backends_named("npu,cpu"); }
BackendList for_split() { return *backends_named("npu,mcu"); }
BackendList for_tuning() { return *backends_named("opencl,cpu"); }

const HostBackend& reference() { return *host_named("reference"); }

std::vector<const HostBackend*> complete_on_host() { return {host_named("cpu"), &reference()}; }

BackendList complete_list() {
  const std::vector<const HostBackend*> all = complete_on_host();
  return {all.begin(), all.end()};
}

const NpuBackend& npu_family() { return *(*backend_named("npu"))->as_npu(); }

NpuTarget target() { return *npu_family().find_target("npu1"); }

std::vector<NpuTarget> device_targets() { return {target(), *npu_family().find_target("npu2")}; }

}  // namespace tegula::defaults
