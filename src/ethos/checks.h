#pragma once

#include "base/result.h"
#include "ethos/operation.h"

namespace tegula::ethos {

using RegionSizes = std::array<int64_t, kRegions>;

/// Finds what a chip would get wrong. No address depends on data, so that needs no run. The first
/// region is read-only.
Status check_stream(const Stream& stream, const RegionSizes& sizes);

}  // namespace tegula::ethos
