#pragma once

#include <vector>

#include "backends/stop_signal.h"
#include "base/fork.h"
#include "base/wakeup.h"

namespace tegula {

enum class Priority : int8_t { kLow = -1, kNormal, kHigh };

/// Lets a number of requests use a device at once: the highest priority first, and the oldest
/// within one priority. A running request is never interrupted for another.
class Arbiter {
 public:
  struct Ticket {
    Priority priority = Priority::kNormal;
    bool is_granted = false;
    uint32_t generation = process_generation();
  };

  explicit Arbiter(int places) : places_(places), free_places_(places) {}

  /// The ticket must stay where it is until `leave`.
  void enter(Ticket& ticket);
  Status wait_for_turn(const Ticket& ticket, const StopSignal& stop);
  void leave(const Ticket& ticket);

  /// Makes waiting requests look at their signals again. It takes no lock.
  void wake() { changed_.notify(); }

  /// For a child that has just been forked: the requests stayed in its parent.
  void forget_requests();

 private:
  void grant();

  ForkSafeMutex mutex_;
  Wakeup changed_;
  std::vector<Ticket*> waiting_;  // In the order of their turns.
  int places_;
  int free_places_;
};

}  // namespace tegula
