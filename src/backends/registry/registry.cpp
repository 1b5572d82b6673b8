#include "backends/registry/registry.h"

#include <algorithm>

#include "backends/registry/defaults.h"
#include "base/text.h"

namespace tegula {

Result<const Backend*> backend_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Backend* backend : all_backends()) {
    if (backend->name() == name) return backend;
    if (std::ranges::count(names, backend->name()) == 0) names.emplace_back(backend->name());
  }
  return fail(Cause::kBadArgument, "no backend is named '{}'; choose from {}", printable(name),
              join(names, ", "));
}

Result<BackendList> backends_named(std::string_view list) {
  BackendList backends;
  for (const std::string& name : split(list, ',')) {
    TG_ASSIGN(const Backend* backend, backend_named(name));
    if (std::ranges::count(backends, backend) == 0) backends.push_back(backend);
  }
  return backends;
}

const Backend* for_target(const Backend* backend, const NpuTarget& target) {
  return backend->as_npu() != nullptr ? target.family : backend;
}

BackendList for_target(BackendList backends, const NpuTarget& target) {
  for (const Backend*& backend : backends) backend = for_target(backend, target);
  return backends;
}

std::vector<const NpuBackend*> npu_families() {
  std::vector<const NpuBackend*> families;
  for (const Backend* backend : all_backends()) {
    if (backend->as_npu() != nullptr) families.push_back(backend->as_npu());
  }
  return families;
}

Result<const NpuBackend*> npu_family_named(std::string_view family) {
  for (const NpuBackend* each : npu_families()) {
    if (each->family_name() == family) return each;
  }
  return fail("its family of NPUs, '{}', is from a later tegula", printable(family));
}

Result<NpuTarget> find_npu_target(const std::string& name_or_path) {
  for (const NpuBackend* family : npu_families()) {
    if (family->knows_target(name_or_path)) return family->find_target(name_or_path);
  }
  return defaults::npu_family().find_target(name_or_path);
}

}  // namespace tegula
