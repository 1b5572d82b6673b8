#pragma once

#include "kernels/generic/lanes.h"
#include "kernels/products.h"

namespace tegula::kernels {

/// Prefetches what the next kernel call will read, a few cache lines with each tile of this call.
class Fetcher {
 public:
  TG_INLINE Fetcher(Upcoming upcoming, int64_t tiles)
      : next_(upcoming.start),
        end_(upcoming.start + upcoming.bytes),
        pace_(upcoming.bytes == 0 ? 0 : upcoming.bytes / (kLine * (tiles > 0 ? tiles : 1)) + 1) {}

  TG_INLINE void step() {
    for (int64_t lines = pace_; lines > 0 && next_ < end_; --lines, next_ += kLine) {
      __builtin_prefetch(next_, 0, 2);
    }
  }

 private:
  static constexpr int64_t kLine = 64;

  const uint8_t* next_;
  const uint8_t* end_;
  int64_t pace_;
};

}  // namespace tegula::kernels
