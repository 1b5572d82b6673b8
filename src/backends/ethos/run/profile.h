#pragma once

#include "backends/npu_backend.h"

namespace tegula::ethos {

/// No cost depends on data, so it needs no run.
Result<NpuProfile> profile_of(const ShapeGroup& group);

}  // namespace tegula::ethos
