#pragma once

#include "backends/ethos/compile/network.h"
#include "backends/ethos/target.h"
#include "plan/step_plan.h"
#include "plan/stripes.h"

namespace tegula::ethos {

/// Stages that run a few rows at a time. Its offsets are in its step's scratch.
struct Stripes {
  Chain chain;
  std::vector<size_t> buffers;  ///< By map.
  StripePlan plan;
  std::vector<int64_t> line_buffers;  ///< By map.
  std::vector<Operation> operations;  ///< By stage, whole, with the blocks of its stripes.
  /// By stage: room for its weights, which every stripe reads again. Empty if they stay in flash.
  std::vector<Interval> weights;
  int64_t scratch_bytes = 0;
  int64_t cycles = 0;
};

struct Schedule {
  struct Entry {
    Interval stages;
    std::optional<Stripes> stripes;
    /// For a whole stage whose output may overlap its input: the most rows that a block may have.
    std::optional<int64_t> overlapping_rows;
  };
  std::vector<Entry> entries;  ///< By step.
  Steps steps;
  StepPlan plan;
};

/// The fastest that it finds within the target's limit. If none fits, the error names the peak and
/// the shortfall.
Result<Schedule> make_schedule(const Target& target, const Network& network);

}  // namespace tegula::ethos
