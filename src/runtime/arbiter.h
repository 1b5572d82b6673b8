#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "backends/stop_signal.h"

namespace tegula {

enum class Priority : int8_t { kLow = -1, kNormal, kHigh };

/// Lets a number of requests use a device at once: the highest priority first, and the oldest
/// within one priority. A running request is never interrupted for another.
class Arbiter {
 public:
  struct Ticket {
    Priority priority = Priority::kNormal;
    bool is_granted = false;
  };

  explicit Arbiter(int places) : places_(places) {}

  /// The ticket must stay where it is until `leave`.
  void enter(Ticket& ticket);
  Status wait_for_turn(const Ticket& ticket, const StopSignal& stop);
  void leave(const Ticket& ticket);

  /// Makes waiting requests look at their signals again.
  void wake();

 private:
  void grant();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Ticket*> waiting_;  // In the order of their turns.
  int places_;                    // That are free.
};

}  // namespace tegula
