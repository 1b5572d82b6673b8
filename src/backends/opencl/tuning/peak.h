#pragma once

#include "backends/opencl/device.h"

namespace tegula::opencl {

/// The multiply-accumulates a second of a kernel that does nothing else. No multiplication means
/// float32.
Result<double> measure_peak(const OpenDevice& device, std::optional<Multiplication> multiplication);

}  // namespace tegula::opencl
