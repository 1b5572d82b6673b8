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
  std::unique_lock lock(mutex_);
  const auto is_over = [&] { return ticket.is_granted || stop.is_raised(); };
  if (const auto deadline = stop.deadline()) {
    changed_.wait_until(lock, *deadline, is_over);
  } else {
    changed_.wait(lock, is_over);
  }
  if (stop.is_raised()) return stop.reason();
  return {};
}

void Arbiter::leave(const Ticket& ticket) {
  const std::lock_guard lock(mutex_);
  std::erase(waiting_, &ticket);
  if (ticket.is_granted) ++places_;
  grant();
}

void Arbiter::wake() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

void Arbiter::grant() {
  for (; places_ > 0 && !waiting_.empty(); --places_) {
    waiting_.front()->is_granted = true;
    waiting_.erase(waiting_.begin());
    changed_.notify_all();
  }
}

}  // namespace tegula
