#include "emulator/tracer.h"

#include <gmock/gmock.h>

namespace tegula::emulator {
namespace {

using ::testing::ElementsAre;

TEST(Tracer, KeepsEverySumWithinItsAllowanceOfSlices) {
  constexpr int kOwners = 10;
  constexpr int kSlicesEach = 10'000;
  const Target target;
  Tracer tracer(target, kOwners, 500);
  Time now = 0;
  for (int i = 0; i < kOwners * kSlicesEach; ++i) {
    tracer.computed({0, 2}, {i / kSlicesEach, now, now + 3, 3, 7});
    now += i % 1000 == 0 ? 5000 : 4 + i % 9;
  }
  const std::vector<Slice> slices = std::move(tracer).build(now).tracks.begin()->second;
  EXPECT_LE(slices.size(), 500);
  EXPECT_GT(slices.size(), 100) << "the long pauses fit, so they must stay";
  std::vector<std::pair<Time, uint64_t>> sums(kOwners);
  for (const Slice& slice : slices) {
    sums[slice.owner].first += slice.busy;
    sums[slice.owner].second += slice.amount;
  }
  EXPECT_THAT(sums, ::testing::Each(::testing::Pair(3 * kSlicesEach, 7 * kSlicesEach)));
}

class LivenessTest : public ::testing::Test {
 protected:
  void access(Time now, bool writes, Interval bytes, Liveness::Kind kind = {}) {
    liveness_.note(memory_, {nullptr, writes, {bytes}}, kind, now);
  }

  const Memory memory_{"a memory", 64};
  Liveness liveness_{8};
};

TEST_F(LivenessTest, AWordLivesFromItsWriteToItsLastRead) {
  access(0, false, {48, 64});
  access(1, true, {0, 32});
  access(3, false, {0, 16});
  access(5, false, {8, 24});
  access(6, true, {0, 32});
  EXPECT_THAT(std::move(liveness_).build(7).bytes, ElementsAre(0, 24, 24, 16, 16, 0, 0, 0));
}

TEST_F(LivenessTest, InputsLiveFromTheStartAndOutputsToTheEndHoweverLongTheJob) {
  access(250, false, {0, 16}, Liveness::Kind::kShared);
  access(600, true, {16, 24}, Liveness::Kind::kShared);
  access(700, false, {16, 24}, Liveness::Kind::kShared);
  const Occupancy occupancy = std::move(liveness_).build(1000);
  EXPECT_EQ(occupancy.step, 128);
  EXPECT_THAT(occupancy.bytes, ElementsAre(16, 0, 0, 0, 8, 8, 8, 8));
}

}  // namespace
}  // namespace tegula::emulator
