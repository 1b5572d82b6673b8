#pragma once

#include "split/project.h"

namespace tegula::aot {

/// Layers that the package does not put on the NPU get the microcontroller's kernels.
Result<Project> make_project(const Package& package, const ProjectOptions& options,
                             const MakeNpuFirmware& npu);

}  // namespace tegula::aot
