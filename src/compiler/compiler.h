#pragma once

#include "compiler/pins.h"
#include "target/target.h"

namespace tegula {

/// Runs the passes, places each layer on the first of `backends` that takes it, and compiles the
/// NPU's partitions. The same arguments, and for `opencl` the same device, give the same package.
/// Each graph becomes a shape group.
Result<Package> compile(std::vector<Graph> graphs, std::vector<Backend> backends,
                        const Target& target, std::span<const Pin> pins = {});

}  // namespace tegula
