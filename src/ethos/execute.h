#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "ethos/operation.h"

namespace tegula::ethos {

/// The first is only read.
using Regions = std::array<uint8_t*, kRegions>;

/// Runs a stream that has passed `check_stream` for regions of these sizes. Weights are data, so
/// damaged ones show only here. `go_on` is asked before each operation.
Status execute(const Stream& stream, const Regions& regions, const std::function<Status()>& go_on);

}  // namespace tegula::ethos
