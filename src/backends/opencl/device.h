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

  /// A view of the buffer's first bytes, whose texels are four bytes or four words.
  Result<Owned<cl_mem>> image(cl_mem of, int64_t bytes, int texel_bytes) const;
};

const Result<OpenDevice>& open_device();

}  // namespace tegula::opencl
