#pragma once

#include <chrono>
#include <cstdint>

namespace tegula {

/// Decides how many threads a run uses and how long they spin, from how the runs before it went.
/// It never changes a result. Only the thread that leads the run uses it.
class Pacing {
 public:
  using Clock = std::chrono::steady_clock;
  using Duration = Clock::duration;

  /// `threads` is the most that may run, and `cycles` the work that they can share.
  void begin(Clock::time_point now, int threads, int64_t cycles);

  /// The run has stood still for so long, because the system gave a worker's core to another.
  void count_stall(Clock::time_point now, Duration lost);

  /// The run has gone on until now. Call it at the run's end, and often while it is held back.
  void advance(Clock::time_point now);
  bool is_held_back() const { return stalled_ >= kStallPerThread; }

  int threads() const;
  Duration spin_limit() const { return spin_limit_; }

 private:
  // About one time slice, so that a single stall on a quiet machine changes little.
  static constexpr Duration kStallPerThread = std::chrono::milliseconds(4);

  int most_threads_ = 1;
  Duration spin_limit_{};
  Duration stalled_{};        // That running has not made up for yet.
  Clock::time_point latest_;  // Up to which running has been counted. Zero before the first run.
};

}  // namespace tegula
