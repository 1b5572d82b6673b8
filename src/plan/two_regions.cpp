#include "plan/two_regions.h"

#include <cmath>

#include "base/arithmetic.h"

namespace tegula {
namespace {

struct Tenant {
  bool is_scratch = false;
  size_t index = 0;
  int64_t bytes = 0;
  Interval steps;
  double heat = 0;
};

std::vector<Tenant> hottest_first(const Steps& steps, std::span<const size_t> order,
                                  std::span<const double> work, int64_t alignment) {
  std::vector<Tenant> buffers(steps.buffer_bytes.size());
  std::vector<Tenant> all;
  for (int64_t time = 0; time < std::ssize(order); ++time) {
    const size_t index = order[time];
    const Step& step = steps.steps[index];
    all.push_back(
        {true, index, round_up(step.scratch_bytes, alignment), {time, time + 1}, INFINITY});
    for (const size_t buffer : step.writes)
      buffers[buffer] = {
          false, buffer, round_up(steps.buffer_bytes[buffer], alignment), {time, time + 1}};
    for (const Step::Read& read : step.reads) {
      buffers[read.buffer].steps.end = time + 1;
      buffers[read.buffer].heat +=
          work[index] / static_cast<double>(steps.buffer_bytes[read.buffer]);
    }
  }
  for (const size_t buffer : steps.kept) buffers[buffer].bytes = 0;
  all.insert(all.end(), buffers.begin(), buffers.end());
  std::erase_if(all, [](const Tenant& tenant) { return tenant.bytes == 0; });
  std::ranges::stable_sort(all, std::greater(), &Tenant::heat);
  return all;
}

Steps only_in_region(Steps steps, const RegionPlan& plan, bool is_fast) {
  for (size_t i = 0; i < steps.buffer_bytes.size(); ++i) {
    if (plan.is_fast_buffer[i] != is_fast) steps.buffer_bytes[i] = 0;
  }
  for (size_t i = 0; i < steps.steps.size(); ++i) {
    if (plan.is_fast_scratch[i] != is_fast) steps.steps[i].scratch_bytes = 0;
  }
  return steps;
}

}  // namespace

RegionPlan plan_regions(const Steps& steps, std::span<const double> work, int64_t fast_bytes,
                        int64_t alignment) {
  const RegionPlan all_slow{plan_steps(steps, alignment),
                            {},
                            std::vector<bool>(steps.buffer_bytes.size()),
                            std::vector<bool>(steps.steps.size())};
  if (fast_bytes == 0) return all_slow;
  const std::vector<size_t>& order = all_slow.slow.order;
  const std::vector<Tenant> tenants = hottest_first(steps, order, work, alignment);
  RegionPlan plan;
  // What is alive together may fit and yet not pack, so the budget shrinks until it does.
  for (int64_t budget = fast_bytes;;
       budget -= std::max(plan.fast.bytes - fast_bytes, budget / 16)) {
    plan = all_slow;
    std::vector<int64_t> taken(steps.steps.size());
    for (const Tenant& tenant : tenants) {
      const std::span during = std::span(taken).subspan(tenant.steps.begin, tenant.steps.size());
      if (std::ranges::max(during) + tenant.bytes > budget) continue;
      for (int64_t& bytes : during) bytes += tenant.bytes;
      (tenant.is_scratch ? plan.is_fast_scratch : plan.is_fast_buffer)[tenant.index] = true;
    }
    plan.fast = plan_steps(only_in_region(steps, plan, true), alignment, order);
    if (plan.fast.bytes <= fast_bytes) break;
  }
  // Fewer buffers can pack worse, and then those that stay keep their places.
  StepPlan rest = plan_steps(only_in_region(steps, plan, false), alignment, order);
  if (rest.bytes <= plan.slow.bytes) plan.slow = std::move(rest);
  return plan;
}

}  // namespace tegula
