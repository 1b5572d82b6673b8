#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <optional>

#include "base/result.h"

namespace tegula {

/// Each increment stops the requests that were made before it, and no later one.
using StopCounter = std::atomic<uint64_t>;

/// Tells a running request to give up. The default one is never raised.
class StopSignal {
 public:
  using Clock = std::chrono::steady_clock;

  StopSignal() = default;
  StopSignal(const StopCounter& context, const StopCounter& device,
             std::optional<Clock::time_point> deadline)
      : counters_{&context, &device}, at_start_(stops()), deadline_(deadline) {}

  bool is_raised() const {
    return stops() != at_start_ || (deadline_ && Clock::now() >= *deadline_);
  }
  std::optional<Clock::time_point> deadline() const { return deadline_; }

  /// For a signal that is raised.
  tl::unexpected<Error> reason() const;

 private:
  uint64_t stops() const { return counters_[0] != nullptr ? *counters_[0] + *counters_[1] : 0; }

  std::array<const StopCounter*, 2> counters_{};
  uint64_t at_start_ = 0;
  std::optional<Clock::time_point> deadline_;
};

}  // namespace tegula
