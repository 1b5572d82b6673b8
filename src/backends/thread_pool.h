#pragma once

#include <array>
#include <thread>
#include <vector>

#include "backends/pacing.h"
#include "base/fork.h"
#include "base/wakeup.h"

namespace tegula {

/// Threads that help one caller through a run of steps. The parts of a step run at once, and after
/// all those of the step before.
///
/// The caller does part 0. Worker i claims part i, whose inputs are likely to be in its cache, and
/// whoever is free claims a part whose worker is late. So nobody waits for a thread that has not
/// started a part, and a worker touches the caller's memory only while it holds one.
///
/// The caller announces a step as soon as it has done its own part of the one before. A step thus
/// moves one cache line each way. An ordinary pool moves half a dozen, which is as long as a small
/// layer takes.
class ThreadPool {
 public:
  static constexpr int kMostThreads = 64;

  using Call = void (*)(const void* job, const void* step, int part, int parts);

  /// The caller counts as one. There are fewer if it may use fewer cores, or if the system refuses.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Whether its threads were left behind in a parent process.
  bool is_inherited() const { return generation_ != process_generation(); }

  /// Starts a run, which has about so many cycles of work to share.
  void begin(Call call, const void* job, int64_t cycles);
  /// The most parts that the next step may have.
  int width();
  /// Waits for the step before, and lets the workers start all but the first part of this one.
  void open(const void* step, int parts);
  /// Waits for the last step that was opened.
  void close();
  void end();

 private:
  using Clock = Pacing::Clock;
  // Processors fetch cache lines in pairs.
  static constexpr size_t kApart = 128;

  // Steps are numbered from 1 through all runs, so that a late worker cannot claim an old part.
  struct Announcement {
    uint64_t number : 48;
    uint64_t parts : 8;
    uint64_t parts_before : 8;  // Of the step before it.
  };
  struct Claim {
    uint64_t number : 56;
    uint64_t thread : 8;
  };

  // One part of each step, and the worker that prefers it.
  struct Seat {
    alignas(kApart) std::atomic<Claim> claim = Claim{};
    alignas(kApart) std::atomic<uint64_t> finished = 0;  // The number of a step.
    alignas(kApart) Wakeup on_finish;
    Wakeup on_announcement;
    std::thread worker;
  };

  // What a thread keeps to itself.
  struct Member {
    int index = 0;
    bool took_over = false;  // In the last step that it waited for.
  };

  void serve(int index);
  void complete(uint64_t number, int parts, Member& self);
  bool try_part(uint64_t number, int part, int parts, const Member& self);
  void sleep_until_finished(uint64_t number, int part);
  void sleep_as_caller(uint64_t number, int part);
  bool is_on_callers_core() const;
  template <typename Condition>
  bool spin(const Condition& holds, const Member& self) const;

  // The caller writes these for each step. A worker reads `steps_` only while it holds a part.
  alignas(kApart) std::atomic<Announcement> announcement_ = Announcement{};
  std::atomic<int> callers_core_ = -1;
  std::array<const void*, 2> steps_{};  // By the parity of the number.

  // These seldom change. The first two are like `steps_`.
  alignas(kApart) Call call_ = nullptr;
  const void* job_ = nullptr;
  std::atomic<Clock::duration> spin_limit_ = Clock::duration();
  std::atomic<bool> is_ending_ = false;
  std::vector<Seat> seats_;  // The first is the caller's, and unused.
  uint32_t generation_ = process_generation();

  // The caller's own.
  alignas(kApart) Member caller_;
  uint64_t number_ = 0;
  int open_parts_ = 0;  // Of that step, until the caller has waited for it.
  int threads_ = 1;
  int cores_ = 1;
  Clock::time_point cores_counted_;
  Pacing pacing_;
};

}  // namespace tegula
