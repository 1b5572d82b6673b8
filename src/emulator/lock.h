#pragma once

#include "emulator/events.h"
#include "emulator/fault.h"
#include "target/target.h"

namespace tegula::emulator {

/// A counting lock with no owner.
class Lock {
 public:
  Lock(EventQueue& events, Tile tile, int number, int64_t limit)
      : events_(events), tile_(tile), number_(number), limit_(limit) {}

  Tile tile() const { return tile_; }
  int64_t value() const { return value_; }
  std::string name() const { return fmt::format("lock {} of {}", number_, describe(tile_)); }

  /// `request` is as in `isa::LockAction`. If it fails, the lock's next change wakes `waiter`.
  bool try_acquire(int64_t request, Process& waiter) {
    if (request < 0 ? value_ < -request : value_ != request) {
      waiters_.push_back(&waiter);
      return false;
    }
    if (request < 0) set(value_ + request);
    return true;
  }

  void release(int64_t amount, const Process& by) {
    if (value_ + amount < 0 || value_ + amount > limit_) {
      throw Fault("{} takes {} to {}, outside 0 to {}", by.name(), name(), value_ + amount, limit_);
    }
    set(value_ + amount);
  }

  void set(int64_t value) {
    value_ = value;
    for (Process* waiter : waiters_) events_.schedule(*waiter, events_.now());
    waiters_.clear();
  }

  /// For a report on a process whose `request` failed.
  std::string describe_wait(int64_t request) const {
    return fmt::format("waits for {} to be {} {}, but it is {}", name(),
                       request < 0 ? "at least" : "exactly", std::abs(request), value_);
  }

 private:
  EventQueue& events_;
  Tile tile_;
  int number_;
  int64_t limit_;
  int64_t value_ = 0;
  std::vector<Process*> waiters_;
};

}  // namespace tegula::emulator
