#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/arithmetic.h"
#include "plan/steps.h"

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

/// The ways to run some steps, each with the one step that then stands for them. The steps must
/// outlive it.
class WayTable {
 public:
  WayTable(const Steps& steps, int64_t alignment);

  /// In the order of their first steps.
  void add(Interval steps, Step step, double extra_work);

  /// The runs of steps from `first` on of which only the last has a result that others read.
  std::vector<Interval> chains_from(int64_t first, int64_t longest,
                                    const std::function<bool(int64_t step)>& may_join) const;

  std::span<const Way> ways() const { return ways_; }
  const Step& step_of(size_t way) const { return stand_ins_[way]; }
  /// A step for each of those ways. What lies inside a chain takes no bytes.
  Steps steps_for(std::span<const size_t> chosen) const;

 private:
  const Steps& steps_;
  int64_t alignment_;
  std::vector<int64_t> last_reads_;    // By buffer.
  std::vector<int64_t> alive_before_;  // By step, in bytes.
  std::vector<Way> ways_;
  std::vector<Step> stand_ins_;
};

}  // namespace tegula
