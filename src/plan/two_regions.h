#pragma once

#include <span>

#include "plan/step_plan.h"

namespace tegula {

/// The steps over a small fast memory and a large slow one. Each plan has
/// offsets for what is its own.
struct RegionPlan {
  StepPlan slow;
  StepPlan fast;
  std::vector<bool> is_fast_buffer;
  std::vector<bool> is_fast_scratch;  ///< By step.
};

/// The fast memory takes scratch first, and then the buffers with the most `work` of their readers
/// for each byte. Those that hold a value from the start or to the end stay in the slow one.
RegionPlan plan_regions(const Steps& steps, std::span<const double> work, int64_t fast_bytes,
                        int64_t alignment);

}  // namespace tegula
