#pragma once

#include "compiler/source.h"
#include "runtime/flexible_model.h"

namespace tegula::toolchain {

/// So many programs for whole runs are kept, the last used. They share their packed weights.
inline constexpr size_t kMostKeptSizes = 128;

/// `fixed` is the model that the source has been loaded as, if there is one. Its groups serve their
/// shapes, unless the source is known to run in stages.
Result<std::shared_ptr<const FlexibleModel>> make_flexible(
    KeptSource source, std::optional<int> device,
    const std::shared_ptr<const Model>& fixed = nullptr, bool runs_in_stages = false);

}  // namespace tegula::toolchain
