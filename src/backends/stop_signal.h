#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <optional>

#include "base/result.h"

namespace tegula {

/// Each increment stops the requests that were made before it, and no later one.
using StopCounter = std::atomic<uint64_t>;

/// A function of the application, which is asked now and then whether to stop: nonzero for yes.
struct StopCallback {
  int32_t (*function)(void* argument) = nullptr;
  void* argument = nullptr;
};

/// Tells a running request to give up. The default one is never raised. Only the thread that runs
/// the request may use it.
class StopSignal {
 public:
  using Clock = std::chrono::steady_clock;

  StopSignal() = default;
  StopSignal(const StopCounter& context, const StopCounter& device,
             std::optional<Clock::time_point> deadline, StopCallback callback = {})
      : counters_{&context, &device},
        at_start_(stops()),
        deadline_(deadline),
        callback_(callback) {}

  /// It may call the callback, so no lock may be held.
  bool is_raised() const { return is_interrupted() || is_raised_without_asking(); }

  /// Whether the callback has said to stop, or has forked and returned in the child. It is asked
  /// if that is due.
  bool is_interrupted() const { return callback_.function != nullptr && ask(); }
  bool is_raised_without_asking() const {
    return stops() != at_start_ || (deadline_ && Clock::now() >= *deadline_);
  }

  /// When a request that waits should call `is_raised` again, though nothing has woken it.
  std::optional<Clock::time_point> next_look() const;

  /// Whether this thread is inside the callback of any request.
  static bool is_in_callback();

  /// For a signal that is raised.
  tl::unexpected<Error> reason() const;

 private:
  uint64_t stops() const { return counters_[0] != nullptr ? *counters_[0] + *counters_[1] : 0; }
  bool ask() const;

  std::array<const StopCounter*, 2> counters_{};
  uint64_t at_start_ = 0;
  std::optional<Clock::time_point> deadline_;
  StopCallback callback_;
  mutable std::chrono::nanoseconds next_question_{};  // By the coarse clock. Zero at first.
  mutable bool was_interrupted_ = false;
};

}  // namespace tegula
