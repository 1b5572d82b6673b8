#pragma once

#include "backends/opencl/opencl.h"

namespace tegula::opencl {

/// Where the kernels and choices of this device, driver and release are kept. It is empty where
/// nothing is to be kept, and may not exist yet.
std::string cache_folder(const DeviceInfo& device);

}  // namespace tegula::opencl
