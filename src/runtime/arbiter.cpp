#include "runtime/arbiter.h"

#include <algorithm>

namespace tegula {

void Arbiter::enter(Ticket& ticket) {
  const std::lock_guard lock(mutex_);
  ticket.is_granted = false;
  waiting_.insert(std::ranges::find_if(
                      waiting_, [&](Ticket* other) { return other->priority < ticket.priority; }),
                  &ticket);
  grant();
}

Status Arbiter::wait_for_turn(const Ticket& ticket, const StopSignal& stop) {
  const auto is_granted = [&] {
    const std::lock_guard lock(mutex_);
    return ticket.is_granted;
  };
  while (!stop.is_raised()) {
    if (is_granted()) return {};
    // The request that was interrupted may have the device, or be ahead in the queue.
    if (StopSignal::is_in_callback()) {
      return fail(Cause::kWrongOrder,
                  "the device is busy, and a signal handler or stop callback that interrupts a "
                  "request cannot wait for it; run this after that request");
    }
    changed_.wait([&] { return is_granted() || stop.is_raised_without_asking(); },
                  stop.next_look());
  }
  return stop.reason();
}

void Arbiter::leave(const Ticket& ticket) {
  if (ticket.generation != process_generation()) return;
  const std::lock_guard lock(mutex_);
  std::erase(waiting_, &ticket);
  if (ticket.is_granted) ++free_places_;
  grant();
}

void Arbiter::forget_requests() {
  waiting_.clear();
  free_places_ = places_;
}

void Arbiter::grant() {
  for (; free_places_ > 0 && !waiting_.empty(); --free_places_) {
    waiting_.front()->is_granted = true;
    waiting_.erase(waiting_.begin());
    changed_.notify();
  }
}

}  // namespace tegula
