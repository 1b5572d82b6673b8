#include "plan/stripes.h"

#include <gtest/gtest.h>

#include "plan/ways.h"

namespace tegula::testing {
namespace {

// A 1x1 layer that widens, a 3x3 one of stride 2, and a 1x1 one that narrows.
const Chain kBottleneck{.maps = {{20, 10}, {20, 60}, {10, 30}, {10, 5}},
                        .stages = {{{{0, {}}}, 1}, {{{1, {3, 2, 1}}}, 2}, {{{2, {}}}, 3}}};

TEST(Stripes, ALineBufferHoldsOneWindowAndNoRowIsMadeTwice) {
  const StripePlan plan = plan_stripes(kBottleneck, 1);
  EXPECT_EQ(plan.buffer_bytes, (std::vector<int64_t>{0, 3 * 60, 30, 0}));
  std::vector<int64_t> done(kBottleneck.stages.size());
  for (const StripePlan::Turn& turn : plan.turns)
    EXPECT_EQ(turn.rows.begin, std::exchange(done[turn.stage], turn.rows.end));
  EXPECT_EQ(done, (std::vector<int64_t>{20, 10, 10}));
}

TEST(Ways, TheCheapestThatFitAreChosen) {
  const std::vector<Way> ways = {
      {{0, 1}, 90, 0}, {{0, 2}, 50, 3}, {{0, 3}, 30, 9}, {{1, 2}, 100, 0}, {{2, 3}, 40, 0}};
  EXPECT_EQ(cheapest_ways(ways, 3, 100), (std::vector<size_t>{0, 3, 4}));
  EXPECT_EQ(cheapest_ways(ways, 3, 99), (std::vector<size_t>{1, 4}));
  EXPECT_EQ(cheapest_ways(ways, 3, 49), (std::vector<size_t>{2}));
  EXPECT_EQ(cheapest_ways(ways, 3, 29), std::nullopt);
  EXPECT_EQ(least_peak(ways, 3), 30);
}

}  // namespace
}  // namespace tegula::testing
