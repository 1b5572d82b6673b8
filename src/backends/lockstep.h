#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <thread>

namespace tegula {

/// Keeps workers in step through a list of kernels. Handing each kernel to a thread pool moves half
/// a dozen cache lines between cores, which is as long as a small layer takes; this moves one.
class Lockstep {
 public:
  /// How many steps a worker is past.
  struct alignas(128) Progress {
    std::atomic<int64_t> steps = 0;
  };

  explicit Lockstep(std::span<Progress> workers) : workers_(workers) {}

  void finish(int worker, int64_t steps) const {
    workers_[worker].steps.store(steps, std::memory_order_release);
  }

  void give_up(int worker) const { finish(worker, kGivenUp); }

  /// Until the first `count` workers, but for this one, are past so many steps. False if one of
  /// them has given up.
  bool wait(int worker, int count, int64_t steps) const {
    for (int other = 0; other < count; ++other) {
      for (int spins = 0; other != worker; ++spins) {
        const int64_t past = workers_[other].steps.load(std::memory_order_acquire);
        if (past == kGivenUp) return false;
        if (past >= steps) break;
        if (spins < kSpinsBeforeYield) {
          relax();
        } else {
          std::this_thread::yield();  // The other may be waiting for this very core.
          spins = kSpinsBeforeYield;
        }
      }
    }
    return true;
  }

 private:
  static constexpr int64_t kGivenUp = -1;
  static constexpr int kSpinsBeforeYield = 500;

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  std::span<Progress> workers_;
};

}  // namespace tegula
