#include "plan/arena.h"

#include <random>

#include "plan/free_list.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

TEST(Arena, LiveAllocationsNeverOverlap) {
  std::mt19937 random(0);
  const auto below = [&](uint32_t limit) { return static_cast<int64_t>(random() % limit); };
  std::vector<Allocation> all;
  for (int i = 0; i < 400; ++i) {
    const int64_t begin = below(300);
    all.push_back({1 + below(1000), {begin, begin + 1 + below(i % 10 == 0 ? 100 : 4)}});
  }
  const ArenaPlan plan = plan_arena(all, 16);
  const auto bytes = [&](size_t i) {
    return Interval{plan.offsets[i], plan.offsets[i] + all[i].bytes};
  };
  for (size_t i = 0; i < all.size(); ++i) {
    ASSERT_TRUE(plan.offsets[i] % 16 == 0 && bytes(i).end <= plan.bytes);
    for (size_t j = 0; j < i; ++j)
      ASSERT_FALSE(all[i].lifetime.overlaps(all[j].lifetime) && bytes(i).overlaps(bytes(j)));
  }
}

TEST(Arena, AChainNeedsOnlyTwoNeighbours) {
  std::vector<Allocation> chain(1000);
  for (int64_t i = 0; i < 1000; ++i) chain[i] = {64, {i, i + 2}};
  EXPECT_EQ(plan_arena(chain, 64).bytes, 128);
}

TEST(Arena, EachTakesTheLowestOffsetThatLargerOnesLeave) {
  std::mt19937 random(1);
  std::vector<Allocation> all;
  for (int64_t bytes = 200; bytes > 0; --bytes) {
    const auto begin = static_cast<int64_t>(random() % 70);
    all.push_back({bytes, {begin, begin + 1 + static_cast<int64_t>(random() % 20)}});
  }
  const ArenaPlan plan = plan_arena(all, 8);
  for (size_t i = 0; i < all.size(); ++i) {
    const auto is_free = [&](int64_t offset) {
      for (size_t j = 0; j < i; ++j) {
        const Interval taken{plan.offsets[j], plan.offsets[j] + all[j].bytes};
        if (all[i].lifetime.overlaps(all[j].lifetime) &&
            taken.overlaps({offset, offset + all[i].bytes}))
          return false;
      }
      return true;
    };
    int64_t lowest = 0;
    while (!is_free(lowest)) lowest += 8;
    ASSERT_EQ(plan.offsets[i], lowest) << i;
  }
}

// As the results of an unrolled loop, which all wait to be joined.
TEST(Arena, ManyThatAreAliveAtOnceLieEndToEnd) {
  constexpr int64_t kCount = 50'000;
  std::vector<Allocation> results(kCount);
  for (int64_t i = 0; i < kCount; ++i) results[i] = {64, {i, kCount}};
  EXPECT_EQ(plan_arena(results, 64).bytes, 64 * kCount);
}

TEST(FreeList, JoinsWhatIsReleased) {
  FreeList list({10, 110});
  const Interval low = *list.take(30);
  const Interval high = *list.take(30, FreeList::End::kHigh);
  EXPECT_EQ(low, (Interval{10, 40}));
  EXPECT_EQ(high, (Interval{80, 110}));
  EXPECT_FALSE(list.take(41));
  list.release(high);
  list.release(low);
  EXPECT_EQ(list.largest_gap(), 100);
}

}  // namespace
}  // namespace tegula::testing
