#pragma once

#include <cstdint>
#include <queue>
#include <string>
#include <vector>

namespace tegula::emulator {

/// Cycles since the job started. Fractions arise where transfers share bandwidth.
using Time = double;

/// A part of the device that the event queue can wake at a scheduled time.
class Process {
 public:
  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  virtual ~Process() = default;

  virtual void wake() = 0;
  virtual std::string name() const = 0;

 private:
  friend class EventQueue;
  uint64_t ticket_ = 0;
};

/// Wakes processes in order of time, and at equal times in the order in which they were scheduled,
/// so every run is the same.
class EventQueue {
 public:
  Time now() const { return now_; }

  /// Cancels any wake-up that the process already has scheduled.
  void schedule(Process& process, Time time) {
    process.ticket_ = ++tickets_;
    events_.push({time, tickets_, &process});
  }

  /// Moves time on without an event, unless something else is due first.
  bool try_skip_to(Time time) {
    if (!events_.empty() && events_.top().time <= time) return false;
    now_ = time;
    return true;
  }

  /// False once nothing is left to happen.
  bool run_next() {
    if (events_.empty()) return false;
    const Event event = events_.top();
    events_.pop();
    if (event.ticket == event.process->ticket_) {
      now_ = event.time;
      event.process->wake();
    }
    return true;
  }

 private:
  struct Event {
    Time time;
    uint64_t ticket;
    Process* process;

    bool operator>(const Event& other) const {
      return time != other.time ? time > other.time : ticket > other.ticket;
    }
  };

  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  uint64_t tickets_ = 0;
  Time now_ = 0;
};

}  // namespace tegula::emulator
