#include "backends/thread_pool.h"

#include <algorithm>
#include <pthread.h>
#include <sched.h>
#include <utility>

namespace tegula {
namespace {

// Looking at a claim takes its cache line from the worker, so one that is only a little behind is
// given a few microseconds first. It is also how often a spinning thread reads the clock.
constexpr int kSpinsPerLook = 128;
// Progress is published with no fence, which would hold up the slowest thread in every step. So a
// thread that falls asleep at that very moment may not be woken, and looks again after this long.
constexpr std::chrono::milliseconds kLongestSleepInStep(1);
// A worker tries this often to leave the caller's core, and sleeps in between.
constexpr std::chrono::milliseconds kRest(1);
// Counting the cores is a system call, which a small model would notice in every run.
constexpr std::chrono::milliseconds kCoreCountLife(5);

using CoreMask = std::array<cpu_set_t, 8>;  // Linux has at most 8,192 cores.

int allowed_cores() {
  CoreMask mask;
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return ThreadPool::kMostThreads;
  return CPU_COUNT_S(sizeof mask, mask.data());
}

// The system often wakes a thread on its waker's core, and moves it only after many milliseconds.
// A mask without that core moves it at once. The thread then gets its mask back, unless someone has
// pinned it meanwhile.
bool move_to_another_core() {
  const pthread_t self = pthread_self();
  CoreMask mask;
  if (pthread_getaffinity_np(self, sizeof mask, mask.data()) != 0) return false;
  CoreMask others = mask;
  CPU_CLR_S(sched_getcpu(), sizeof others, others.data());
  if (pthread_setaffinity_np(self, sizeof others, others.data()) != 0) return false;
  if (CoreMask now; pthread_getaffinity_np(self, sizeof now, now.data()) == 0 &&
                    CPU_EQUAL_S(sizeof now, now.data(), others.data())) {
    pthread_setaffinity_np(self, sizeof mask, mask.data());
  }
  return true;
}

template <typename Condition>
bool holds_shortly(const Condition& holds) {
  for (int spins = 0; spins < kSpinsPerLook; ++spins) {
    if (holds()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");  // `yield` takes no time on most cores.
#endif
  }
  return false;
}

std::chrono::nanoseconds processor_time_of(std::thread& thread) {
  timespec time{};
  if (clockid_t clock{}; pthread_getcpuclockid(thread.native_handle(), &clock) == 0) {
    clock_gettime(clock, &time);
  }
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

ThreadPool::ThreadPool(int threads) : seats_(std::min({threads, allowed_cores(), kMostThreads})) {
  try {
    for (; threads_ < std::ssize(seats_); ++threads_) {
      seats_[threads_].worker = std::thread(&ThreadPool::serve, this, threads_);
    }
  } catch (const std::exception&) {
    return;  // Those that have started give the same results.
  }
}

ThreadPool::~ThreadPool() {
  is_ending_ = true;
  for (Seat& seat : seats_) seat.on_announcement.notify();
  for (Seat& seat : seats_) {
    // A parent's thread can be neither joined nor detached, so its handle is forgotten.
    if (is_inherited()) std::construct_at(&seat.worker);
    if (seat.worker.joinable()) seat.worker.join();
  }
}

void ThreadPool::begin(Call call, const void* job, int64_t cycles) {
  const Clock::time_point now = Clock::now();
  if (now - cores_counted_ > kCoreCountLife) {
    cores_ = allowed_cores();
    cores_counted_ = now;
  }
  pacing_.begin(now, std::min(threads_, cores_), cycles);
  // Storing the same values would still take the line out of the workers' caches.
  if (call_ != call) call_ = call;
  if (job_ != job) job_ = job;
  if (spin_limit_.load(std::memory_order_relaxed) != pacing_.spin_limit()) {
    spin_limit_.store(pacing_.spin_limit(), std::memory_order_relaxed);
  }
}

int ThreadPool::width() {
  if (pacing_.is_held_back()) pacing_.advance(Clock::now());
  return pacing_.threads();
}

void ThreadPool::open(const void* step, int parts) {
  if (parts == 1) return close();
  const int parts_before = std::exchange(open_parts_, parts);
  const int core = sched_getcpu();
  steps_[++number_ % 2] = step;
  callers_core_.store(core, std::memory_order_relaxed);
  announcement_.store({number_, static_cast<uint8_t>(parts), static_cast<uint8_t>(parts_before)},
                      std::memory_order_release);
  // A worker that misses this is woken for the next step.
  for (int part = 1; part < parts; ++part) seats_[part].on_announcement.notify();
  complete(number_ - 1, parts_before, caller_);
}

void ThreadPool::close() { complete(number_, std::exchange(open_parts_, 0), caller_); }

void ThreadPool::end() {
  close();
  pacing_.advance(Clock::now());
}

void ThreadPool::serve(int index) {
  pthread_setname_np(pthread_self(), "tegula worker");
  Member self{index};
  Clock::time_point next_move;
  for (uint64_t served = 0;;) {
    Announcement next{};
    const auto is_wanted = [&] {
      next = announcement_;
      return (next.number > served && index < next.parts) || is_ending_;
    };
    if (!spin(is_wanted, self)) seats_[index].on_announcement.wait(is_wanted);
    if (is_ending_) return;
    served = next.number;
    // There it could only take turns with the caller.
    if (is_on_callers_core()) {
      const bool has_moved = Clock::now() >= next_move && move_to_another_core();
      next_move = Clock::now() + kRest;
      if (!has_moved) {
        std::this_thread::sleep_for(kRest);
        continue;
      }
    }
    complete(served - 1, next.parts_before, self);
    complete(served, next.parts, self);
  }
}

// Returns once all parts of the step but the first are finished, by whichever threads.
void ThreadPool::complete(uint64_t number, int parts, Member& self) {
  if (self.index > 0 && self.index < parts) try_part(number, self.index, parts, self);
  int first = 1;  // Those before it are finished.
  const auto are_finished = [&] {
    while (first < parts && seats_[first].finished >= number) ++first;
    return first >= parts;
  };
  const bool expects_help = !std::exchange(self.took_over, false);
  if (expects_help ? holds_shortly(are_finished) : are_finished()) return;
  for (int part = first; part < parts; ++part) {
    if (seats_[part].finished < number && try_part(number, part, parts, self)) {
      self.took_over = true;
    }
  }
  if (spin(are_finished, self)) return;
  // A callback may have forked in the middle of the run, which is then stopped.
  while (!are_finished() && !is_inherited()) {
    if (self.index == 0) {
      sleep_as_caller(number, first);
    } else {
      sleep_until_finished(number, first);
    }
  }
}

bool ThreadPool::try_part(uint64_t number, int part, int parts, const Member& self) {
  Seat& seat = seats_[part];
  Claim last = seat.claim.load(std::memory_order_relaxed);
  if (last.number >= number ||
      !seat.claim.compare_exchange_strong(last, {number, static_cast<uint8_t>(self.index)})) {
    return false;
  }
  call_(job_, steps_[number % 2], part, parts);
  seat.finished.store(number, std::memory_order_release);
  seat.on_finish.notify();
  return true;
}

void ThreadPool::sleep_until_finished(uint64_t number, int part) {
  Seat& seat = seats_[part];
  const auto is_finished = [&] { return seat.finished >= number; };
  while (!is_finished()) seat.on_finish.wait(is_finished, Clock::now() + kLongestSleepInStep);
}

// The worker's own clock tells a long part, which is no loss, from one that was put aside.
void ThreadPool::sleep_as_caller(uint64_t number, int part) {
  std::thread& worker = seats_[seats_[part].claim.load().thread].worker;
  const Clock::time_point start = Clock::now();
  const std::chrono::nanoseconds worked_before = processor_time_of(worker);
  sleep_until_finished(number, part);
  const std::chrono::nanoseconds worked = processor_time_of(worker) - worked_before;
  const Clock::time_point now = Clock::now();
  pacing_.count_stall(now, now - start - worked);
}

bool ThreadPool::is_on_callers_core() const {
  const int core = sched_getcpu();
  return core >= 0 && core == callers_core_.load(std::memory_order_relaxed);
}

// False if the thread should sleep instead.
template <typename Condition>
bool ThreadPool::spin(const Condition& holds, const Member& self) const {
  if (holds_shortly(holds)) return true;
  const Clock::time_point limit = Clock::now() + spin_limit_.load(std::memory_order_relaxed);
  while (!holds_shortly(holds)) {
    if (Clock::now() >= limit || (self.index > 0 && is_on_callers_core())) return false;
  }
  return true;
}

}  // namespace tegula
