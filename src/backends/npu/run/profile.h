#pragma once

#include "backends/npu_backend.h"
#include "target/target.h"

namespace tegula::npu {

/// `measurements` are by partition of the group.
Result<NpuProfile> profile_of(const ShapeGroup& group, const Target& target,
                              std::span<const Measurement> measurements);

}  // namespace tegula::npu
