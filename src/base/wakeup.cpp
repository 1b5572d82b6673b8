#include "base/wakeup.h"

#include <algorithm>
#include <climits>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/futex.h>

namespace tegula {

// std::atomic::wait takes no deadline, and yields the processor several times before it sleeps.
void Wakeup::sleep(uint32_t seen, std::optional<Clock::time_point> deadline) {
  timespec limit{};
  if (deadline) {
    const std::chrono::nanoseconds left = std::max(*deadline - Clock::now(), Clock::duration());
    limit = {left.count() / std::nano::den, left.count() % std::nano::den};
  }
  syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, seen, deadline ? &limit : nullptr);
}

void Wakeup::wake_all() { syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, INT_MAX); }

}  // namespace tegula
