#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace tegula {

/// Lets threads sleep until a condition holds. Unlike a condition variable it has no lock and no
/// list of waiters, so it still works after a fork, and a signal handler may notify it.
///
/// The condition must be kept in sequentially consistent atomics, or under a mutex. Otherwise a
/// thread that is just falling asleep may miss a notification.
class Wakeup {
 public:
  using Clock = std::chrono::steady_clock;

  /// False if the deadline passes first.
  template <typename Condition>
  bool wait(const Condition& holds, std::optional<Clock::time_point> deadline = std::nullopt) {
    while (!holds()) {
      if (deadline && Clock::now() >= *deadline) return false;
      const uint32_t seen = state_.fetch_or(kHasSleepers) | kHasSleepers;
      if (holds()) break;
      sleep(seen, deadline);
    }
    return true;
  }

  /// Call it after changing the condition. It costs one load unless a thread sleeps.
  void notify() {
    uint32_t seen = state_;
    // Adding one clears the flag and counts the notification.
    if ((seen & kHasSleepers) != 0 && state_.compare_exchange_strong(seen, seen + 1)) wake_all();
  }

 private:
  static constexpr uint32_t kHasSleepers = 1;

  void sleep(uint32_t seen, std::optional<Clock::time_point> deadline);
  void wake_all();

  std::atomic<uint32_t> state_ = 0;
};

}  // namespace tegula
