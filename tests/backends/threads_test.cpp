#include <csignal>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "backends/lockstep.h"

namespace tegula {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kMuchWork = 30'000'000;

// Each part counts itself in plain memory and reads the counts of the step before, so a missing
// wait is a wrong count here and a race to ThreadSanitizer.
TEST(Lockstep, EachPartRunsOnceAndAfterTheStepBefore) {
  constexpr int kSteps = 40;
  std::array<int64_t, kSteps> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  std::mt19937 random(1);
  for (const int threads : {2, 3, 8, 100}) {
    const Workers workers(threads);
    for (int run = 0; run < 60; ++run) {
      std::array<std::vector<int>, kSteps> counts;
      const uint32_t slow = random() % 200;
      const auto job = [&](int64_t step, int part, int parts) {
        EXPECT_EQ(parts, std::ssize(counts[step]));
        if (step > 0) {
          EXPECT_EQ(counts[step - 1], std::vector(counts[step - 1].size(), 1));
        }
        if (step * 5 + part == slow) std::this_thread::sleep_for(700us);
        ++counts[step][part];
      };
      {
        const Lockstep<int64_t, decltype(job)> lockstep(workers, kMuchWork, job);
        for (int step = 0; step < kSteps; ++step) {
          ASSERT_LE(lockstep.width(), threads);
          counts[step].resize(1 + random() % lockstep.width());
          lockstep.open(numbers[step], std::ssize(counts[step]));
          job(step, 0, std::ssize(counts[step]));
          if (random() % 8 == 0) lockstep.wait();
        }
      }
      for (const std::vector<int>& step : counts) ASSERT_EQ(step, std::vector(step.size(), 1));
      if (run % 8 == 0) std::this_thread::sleep_for(1ms);
    }
  }
}

std::vector<std::filesystem::path> worker_threads() {
  std::vector<std::filesystem::path> found;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::getline(std::ifstream(task.path() / "comm"), name);
    if (name == "tegula worker") found.push_back(task);
  }
  return found;
}

bool is_asleep(const std::filesystem::path& thread) {
  std::string status;
  std::getline(std::ifstream(thread / "stat"), status);
  return status.find(") S ") != std::string::npos;
}

// Frozen in a signal handler, a worker is to the caller like one that gets no processor time.
std::atomic<bool> is_frozen = false, may_thaw = false;

TEST(Lockstep, TheCallerDoesThePartsOfAWorkerThatCannotRun) {
  const Workers workers(2);
  while (worker_threads().empty() || !is_asleep(worker_threads()[0])) std::this_thread::yield();
  is_frozen = may_thaw = false;
  const auto earlier = std::signal(SIGUSR1, [](int) {
    is_frozen = true;
    while (!may_thaw) std::this_thread::sleep_for(1ms);
  });
  tgkill(getpid(), std::stoi(worker_threads()[0].filename()), SIGUSR1);
  while (!is_frozen) std::this_thread::yield();

  std::vector<int> done;
  const std::array steps = {10, 20, 30};
  const auto job = [&](int step, int part, int /*parts*/) { done.push_back(step + part); };
  {
    const Lockstep<int, decltype(job)> lockstep(workers, kMuchWork, job);
    for (const int& step : steps) {
      lockstep.open(step, 2);
      job(step, 0, 2);
    }
  }
  may_thaw = true;
  std::signal(SIGUSR1, earlier);
  EXPECT_EQ(done, (std::vector{10, 11, 20, 21, 30, 31}));
}

const Pacing::Clock::time_point kStart = Pacing::Clock::time_point() + 1h;

TEST(Pacing, ASmallRunHasWorkersOnlyInALoop) {
  constexpr int64_t kLittleWork = 200'000;
  Pacing pacing;
  const auto threads_at = [&](Pacing::Duration time, int64_t cycles) {
    pacing.begin(kStart + time, 4, cycles);
    return pacing.threads();
  };
  EXPECT_EQ(threads_at(0ms, kLittleWork), 4);
  EXPECT_EQ(threads_at(50ms, kLittleWork), 1);
  EXPECT_EQ(threads_at(50ms + 10us, kLittleWork), 4);
  EXPECT_EQ(threads_at(100ms, kMuchWork), 4);
  EXPECT_LT(pacing.spin_limit(), 1ms);
}

TEST(Pacing, StallsCostThreadsUntilRunningHasMadeUpForThem) {
  Pacing pacing;
  pacing.begin(kStart, 4, kMuchWork);
  pacing.count_stall(kStart, 3ms);
  EXPECT_EQ(pacing.threads(), 4);
  pacing.count_stall(kStart, 3ms);
  EXPECT_EQ(pacing.threads(), 3);
  pacing.count_stall(kStart, 1h);
  EXPECT_EQ(pacing.threads(), 1);
  pacing.begin(kStart + 1min, 4, kMuchWork);  // Waiting makes up for nothing.
  EXPECT_EQ(pacing.threads(), 1);
  pacing.advance(kStart + 1min + 1s);
  EXPECT_EQ(pacing.threads(), 4);
}

}  // namespace
}  // namespace tegula
