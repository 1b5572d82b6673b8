#pragma once

#include <cstdint>

namespace tegula::kernels {

/// The data caches of one core.
struct Caches {
  int64_t first_level_bytes;
  int64_t second_level_bytes;
};

/// What work is blocked for: this processor's caches, but no more than 32 KiB and 512 KiB, the
/// sizes that the kernels are tuned with.
Caches usable_caches();

}  // namespace tegula::kernels
