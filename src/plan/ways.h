#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/arithmetic.h"

// Choosing how to run each stretch of a computation, where less memory costs more work.
namespace tegula {

struct Way {
  Interval steps;
  int64_t bytes = 0;  ///< That are alive while it runs.
  double extra_work = 0;
};

/// The indices of the ways, in order, that do each of `steps` once with the least work, and of
/// which none needs more than `most_bytes`. The ways must be sorted by their first step.
std::optional<std::vector<size_t>> cheapest_ways(std::span<const Way> ways, int64_t steps,
                                                 int64_t most_bytes);

/// The least `most_bytes` for which there are any. Each step must have a way of its own.
int64_t least_peak(std::span<const Way> ways, int64_t steps);

}  // namespace tegula
