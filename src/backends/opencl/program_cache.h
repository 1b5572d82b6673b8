#pragma once

#include "backends/opencl/device.h"

namespace tegula::opencl {

/// From the disk, if this device and driver have built that source before.
Result<Owned<cl_program>> build(const OpenDevice& device, const std::string& source);

}  // namespace tegula::opencl
