#pragma once

#include "backends/tuning.h"

namespace tegula::opencl {

/// Times each layer's candidates on the chosen device, and stores the fastest that is right.
Result<Tuning> tune(const TuningRequest& request);

}  // namespace tegula::opencl
