#pragma once

#include "plan/arena.h"

namespace tegula {

/// `output` may share bytes with `input`, as long as it starts at least `lead` bytes below it.
struct Overlap {
  size_t output = 0;
  size_t input = 0;
  int64_t lead = 0;
};

/// Like `plan_arena`, but it may use those overlaps, and it searches for a smaller arena until it
/// reaches `least_bytes` or a fixed limit of work. The same arguments always give the same plan.
ArenaPlan plan_tight_arena(std::span<const Allocation> allocations,
                           std::span<const Overlap> overlaps, int64_t alignment,
                           int64_t least_bytes);

}  // namespace tegula
