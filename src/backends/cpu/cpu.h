#pragma once

#include "backends/host_backend.h"

/// The fastest kernels for the host's processor.
namespace tegula::cpu {

const Backend& run_half();

}  // namespace tegula::cpu
