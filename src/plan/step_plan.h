#pragma once

#include "plan/steps.h"

namespace tegula {

struct StepPlan {
  std::vector<size_t> order;
  std::vector<int64_t> offsets;          ///< By buffer.
  std::vector<int64_t> scratch_offsets;  ///< By step.
  std::vector<int64_t> needs;            ///< By step: the bytes that are alive while it runs.
  int64_t bytes = 0;

  std::optional<size_t> peak_step;   ///< The step that needs most; empty if there are no steps.
  std::vector<size_t> peak_buffers;  ///< Those that are alive then.
};

/// Orders the steps and places the buffers so that one arena is small.
StepPlan plan_steps(Steps steps, int64_t alignment);

/// Only places them.
StepPlan plan_steps(Steps steps, int64_t alignment, const std::vector<size_t>& order);

}  // namespace tegula
