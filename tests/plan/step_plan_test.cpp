#include "plan/step_plan.h"

#include <random>

#include <gtest/gtest.h>

namespace tegula::testing {
namespace {

// Runs the plan on an arena whose bytes say which buffer they belong to.
void expect_nothing_is_lost(const Steps& steps, const StepPlan& plan) {
  constexpr int64_t kNobody = -1;
  std::vector<int64_t> owners(plan.bytes, kNobody);
  const auto claim = [&](int64_t offset, int64_t bytes, int64_t owner) {
    for (int64_t i = 0; i < bytes; ++i) owners.at(offset + i) = owner;
  };
  const auto holds = [&](size_t buffer, int64_t from = 0) {
    for (int64_t i = from; i < steps.buffer_bytes[buffer]; ++i) {
      if (owners.at(plan.offsets[buffer] + i) != static_cast<int64_t>(buffer)) return false;
    }
    return true;
  };
  claim(plan.offsets[0], steps.buffer_bytes[0], 0);
  ASSERT_EQ(plan.order.size(), steps.steps.size());
  for (const size_t index : plan.order) {
    const Step& step = steps.steps[index];
    const size_t output = step.writes[0];
    claim(plan.scratch_offsets[index], step.scratch_bytes, kNobody);
    for (const Step::Read& read : step.reads) ASSERT_TRUE(holds(read.buffer));
    claim(plan.offsets[output], steps.buffer_bytes[output], static_cast<int64_t>(output));
    for (const Step::Read& read : step.reads) {
      ASSERT_TRUE(holds(read.buffer) ||
                  (read.lead && plan.offsets[output] + *read.lead <= plan.offsets[read.buffer]));
    }
    claim(plan.scratch_offsets[index], step.scratch_bytes, kNobody);
    ASSERT_TRUE(holds(output));
  }
  for (const size_t buffer : steps.kept) EXPECT_TRUE(holds(buffer));
}

TEST(StepPlan, LosesNoBufferOfRandomSteps) {
  std::mt19937 random(0);
  const auto below = [&](size_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int round = 0; round < 40; ++round) {
    Steps steps{.buffer_bytes = {1 + below(300)}};
    for (size_t buffer = 1, count = 2 + below(25); buffer < count; ++buffer) {
      steps.buffer_bytes.push_back(1 + below(300));
      Step step{.writes = {buffer}, .scratch_bytes = below(3) == 0 ? below(50) : 0};
      for (size_t input = 0; input < buffer; ++input) {
        if (below(input + 1 == buffer ? 4 : buffer) > (input + 1 == buffer ? 2 : 0)) continue;
        step.reads.push_back({input, below(3) == 0 ? std::nullopt : std::optional(below(100))});
      }
      steps.steps.push_back(step);
      if (buffer + 1 == count || below(8) == 0) steps.kept.push_back(buffer);
    }
    SCOPED_TRACE(round);
    expect_nothing_is_lost(steps, plan_steps(steps, 8));
  }
}

TEST(StepPlan, FinishesOneBranchBeforeItStartsAnother) {
  // Four branches widen the input and narrow it again. As given, all four are wide at once.
  Steps steps{.buffer_bytes = {8, 800, 800, 800, 800, 8, 8, 8, 8}, .kept = {5, 6, 7, 8}};
  for (size_t i = 1; i <= 4; ++i) steps.steps.push_back({{{0}}, {i}});
  for (size_t i = 1; i <= 4; ++i) steps.steps.push_back({{{i}}, {i + 4}});
  const StepPlan plan = plan_steps(steps, 8);
  EXPECT_EQ(plan.bytes, 800 + 4 * 8);
  expect_nothing_is_lost(steps, plan);
}

TEST(StepPlan, AChainThatWorksInPlaceNeedsOneBuffer) {
  Steps steps{.buffer_bytes = std::vector<int64_t>(3000, 1024), .kept = {2999}};
  for (size_t i = 1; i < 3000; ++i) steps.steps.push_back({{{i - 1, 0}}, {i}});
  EXPECT_EQ(plan_steps(steps, 8).bytes, 1024);
}

TEST(StepPlan, PlansALongUnrolledLoop) {
  // Each turn reads the one input and the turn before, and leaves a result.
  constexpr size_t kSteps = 10'000;
  Steps steps{.buffer_bytes = std::vector<int64_t>(kSteps + 2, 8)};
  steps.steps.push_back({{{0}}, {1}});
  for (size_t i = 2; i <= kSteps + 1; ++i) {
    steps.steps.push_back({{{0}, {i - 1, 0}}, {i}});
    if (i % 8 == 0) steps.kept.push_back(i);
  }
  const StepPlan plan = plan_steps(steps, 8);
  EXPECT_LE(plan.bytes, kSteps + 3 * 8);
  expect_nothing_is_lost(steps, plan);
}

TEST(StepPlan, AnOutputThatIsKeptIsNotOverwritten) {
  const Steps steps{{64, 64, 64}, {{{{0, 0}}, {1}}, {{{1, 0}}, {2}}}, {1, 2}};
  const StepPlan plan = plan_steps(steps, 8);
  EXPECT_EQ(plan.bytes, 128);
  EXPECT_EQ(plan.peak_step, 1);
}

}  // namespace
}  // namespace tegula::testing
