#pragma once

#include "backends/npu_backend.h"

// Every backend that this build has. The list itself is in ../CMakeLists.txt.
namespace tegula {

BackendList all_backends();

/// Every family of NPUs is called "npu": this gives the first, and `for_target` the right one.
Result<const Backend*> backend_named(std::string_view name);

/// From a list such as "npu,cpu". A repeated name counts once.
Result<BackendList> backends_named(std::string_view list);

/// The target's own family in place of any NPU.
const Backend* for_target(const Backend* backend, const NpuTarget& target);
BackendList for_target(BackendList backends, const NpuTarget& target);

std::vector<const NpuBackend*> npu_families();
Result<const NpuBackend*> npu_family_named(std::string_view family);

/// A built-in target's name, or else the path of a target file. It decides the family.
Result<NpuTarget> find_npu_target(const std::string& name_or_path);

}  // namespace tegula
