#pragma once

#include "backends/host_backend.h"

/// Each primitive written as its definition reads. It runs every valid node.
namespace tegula::reference {

const Backend& run_half();

}  // namespace tegula::reference
