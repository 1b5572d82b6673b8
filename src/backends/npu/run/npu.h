#pragma once

#include "backends/npu_backend.h"
#include "target/target.h"

/// AMD's AI Engine arrays, emulated.
namespace tegula::npu {

const Backend& run_half();

NpuTarget as_npu_target(const Target& target);

/// For a target that this family has found or read.
Target array_of(const NpuTarget& target);

}  // namespace tegula::npu
