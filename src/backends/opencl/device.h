#pragma once

#include "backends/opencl/driver.h"
#include "backends/opencl/opencl.h"

namespace tegula::opencl {

/// The chosen device, with the one context that this process has on it.
struct OpenDevice {
  const DeviceInfo* info = nullptr;
  cl_device_id id = nullptr;
  cl_context context = nullptr;

  /// With `content`, it is a constant.
  Result<Owned<cl_mem>> buffer(int64_t bytes, const void* content = nullptr) const;
};

const Result<OpenDevice>& open_device();

}  // namespace tegula::opencl
