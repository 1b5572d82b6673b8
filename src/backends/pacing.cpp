#include "backends/pacing.h"

#include <algorithm>

namespace tegula {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kCyclesPerNanosecond = 3;

// After a longer gap between runs, the workers are taken to be asleep and their caches cold.
constexpr Pacing::Duration kLongestGap = 250us;
// Less work than this does not repay waking them.
constexpr int64_t kLeastCyclesAfterGap = 1'500'000;

// Waking a thread takes about as long as the shortest spin.
constexpr Pacing::Duration kShortestSpin = 30us;
constexpr Pacing::Duration kLongestSpin = 500us;
// A spin lasts the run's work divided by one of these.
constexpr int kWorkPerSpinInLoop = 2;
constexpr int kWorkPerSpinAfterGap = 64;

// Stalls may take one part in so many of the running time. Past that, threads are given up.
constexpr int kRunningPerStall = 16;
// A longer stall means that the process was suspended, which says nothing about the cores.
constexpr Pacing::Duration kLongestStall = 20ms;

}  // namespace

void Pacing::begin(Clock::time_point now, int threads, int64_t cycles) {
  const Duration gap = latest_ == Clock::time_point() ? Duration() : now - latest_;
  const Duration work = std::chrono::nanoseconds(cycles / kCyclesPerNanosecond);
  const bool is_in_loop = gap <= kLongestGap;
  most_threads_ = is_in_loop || cycles >= kLeastCyclesAfterGap ? threads : 1;
  const Duration wanted =
      is_in_loop ? std::max(work / kWorkPerSpinInLoop, 2 * gap) : work / kWorkPerSpinAfterGap;
  spin_limit_ = std::clamp(wanted, kShortestSpin, kLongestSpin);
  latest_ = now;
}

void Pacing::count_stall(Clock::time_point now, Duration lost) {
  advance(now);
  stalled_ += std::clamp(lost, Duration(), kLongestStall);
}

void Pacing::advance(Clock::time_point now) {
  stalled_ = std::max(stalled_ - (now - latest_) / kRunningPerStall, Duration());
  latest_ = now;
}

int Pacing::threads() const {
  return static_cast<int>(std::max<int64_t>(most_threads_ - stalled_ / kStallPerThread, 1));
}

}  // namespace tegula
