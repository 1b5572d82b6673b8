#pragma once

#include "backends/opencl/device.h"
#include "backends/opencl/kernel.h"

namespace tegula::opencl {

using SharedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;

/// For each kernel, a built program that has it: one that this process holds, or one from the disk.
/// Those that neither has are built together, since a driver takes long over each program.
Result<std::vector<SharedProgram>> build(const OpenDevice& device, std::span<const Kernel> kernels);

}  // namespace tegula::opencl
