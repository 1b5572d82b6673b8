#include "plan/step_plan.h"

#include <numeric>

#include "plan/step_order.h"
#include "plan/tight_arena.h"

namespace tegula {
namespace {

// Time 0 is before the first step, the steps run at times 1 to n, and time n + 1 is after the last.
std::vector<Allocation> buffer_lifetimes(const Steps& steps, std::span<const size_t> order) {
  std::vector<Allocation> buffers;
  for (const int64_t bytes : steps.buffer_bytes) buffers.push_back({bytes, {0, 1}});
  for (int64_t time = 1; time <= std::ssize(order); ++time) {
    const Step& step = steps.steps[order[time - 1]];
    for (const size_t buffer : step.writes) buffers[buffer].lifetime = {time, time + 1};
    for (const Step::Read& read : step.reads) buffers[read.buffer].lifetime.end = time + 1;
  }
  for (const size_t buffer : steps.kept) buffers[buffer].lifetime.end = std::ssize(order) + 2;
  return buffers;
}

StepPlan plan_in_order(const Steps& steps, const std::vector<size_t>& order, int64_t alignment) {
  std::vector<Allocation> all = buffer_lifetimes(steps, order);
  const size_t buffer_count = all.size();
  std::vector<int64_t> alive(order.size() + 3);
  for (const Allocation& buffer : all) {
    alive[buffer.lifetime.begin] += buffer.bytes;
    alive[buffer.lifetime.end] -= buffer.bytes;
  }
  std::partial_sum(alive.begin(), alive.end(), alive.begin());

  StepPlan plan{.order = order, .needs = std::vector<int64_t>(order.size())};
  std::vector<Overlap> overlaps;
  std::vector<size_t> with_scratch;
  int64_t least_bytes = alive[0];
  int64_t peak_time = 0;
  for (int64_t time = 1; time <= std::ssize(order); ++time) {
    const size_t index = order[time - 1];
    const Step& step = steps.steps[index];
    int64_t saving = 0;
    for (const Step::Read& read : step.reads) {
      if (all[read.buffer].lifetime.end > time + 1 || steps.saving(step, read) == 0) continue;
      overlaps.push_back({step.writes[0], read.buffer, *read.lead});
      saving = std::max(saving, steps.saving(step, read));
    }
    if (step.scratch_bytes > 0) {
      all.push_back({step.scratch_bytes, {time, time + 1}});
      with_scratch.push_back(index);
    }
    plan.needs[index] = alive[time] + step.scratch_bytes - saving;
    least_bytes = std::max(least_bytes, plan.needs[index]);
    if (!plan.peak_step || plan.needs[index] > plan.needs[*plan.peak_step]) {
      plan.peak_step = index;
      peak_time = time;
    }
  }
  for (size_t buffer = 0; buffer < buffer_count; ++buffer) {
    if (all[buffer].lifetime.overlaps({peak_time, peak_time + 1})) {
      plan.peak_buffers.push_back(buffer);
    }
  }

  ArenaPlan arena = plan_tight_arena(all, overlaps, alignment, least_bytes);
  plan.scratch_offsets.resize(order.size());
  for (size_t i = 0; i < with_scratch.size(); ++i) {
    plan.scratch_offsets[with_scratch[i]] = arena.offsets[buffer_count + i];
  }
  plan.offsets = std::move(arena.offsets);
  plan.offsets.resize(buffer_count);
  plan.bytes = arena.bytes;
  return plan;
}

void align(Steps& steps, int64_t alignment) {
  for (int64_t& bytes : steps.buffer_bytes) bytes = round_up(bytes, alignment);
  for (Step& step : steps.steps) {
    step.scratch_bytes = round_up(step.scratch_bytes, alignment);
    for (Step::Read& read : step.reads) {
      if (read.lead) read.lead = round_up(*read.lead, alignment);
    }
  }
}

}  // namespace

StepPlan plan_steps(Steps steps, int64_t alignment, const std::vector<size_t>& order) {
  align(steps, alignment);
  return plan_in_order(steps, order, alignment);
}

// The order with the fewest bytes alive does not always pack best, so the given order is tried too.
StepPlan plan_steps(Steps steps, int64_t alignment) {
  align(steps, alignment);
  std::vector<size_t> given(steps.steps.size());
  std::iota(given.begin(), given.end(), 0);
  StepPlan plan = plan_in_order(steps, given, alignment);
  if (const std::vector<size_t> frugal = frugal_order(steps); frugal != given) {
    StepPlan other = plan_in_order(steps, frugal, alignment);
    if (other.bytes < plan.bytes) return other;
  }
  return plan;
}

}  // namespace tegula
