#pragma once

#include <span>
#include <vector>

#include "base/arithmetic.h"

namespace tegula {

struct Allocation {
  int64_t bytes = 0;
  Interval lifetime;  ///< In steps, from 0.
};

struct ArenaPlan {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Places the allocations so that two whose lifetimes overlap never share a byte.
ArenaPlan plan_arena(std::span<const Allocation> allocations, int64_t alignment);

}  // namespace tegula
