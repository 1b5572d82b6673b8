#include "backends/stop_signal.h"

#include <algorithm>
#include <ctime>

#include "base/fork.h"

namespace tegula {
namespace {

constexpr std::chrono::nanoseconds kShortestQuestionGap = std::chrono::milliseconds(20);
// A callback may be slow, as when Python's waits for its lock. It is then asked less often.
constexpr std::chrono::nanoseconds kLongestQuestionGap = std::chrono::milliseconds(200);
constexpr int kGapPerAnswerTime = 32;

thread_local int callbacks_entered = 0;

// Good to a few milliseconds, and several times as quick to read as the steady clock.
std::chrono::nanoseconds coarse_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

bool StopSignal::ask() const {
  const std::chrono::nanoseconds now = coarse_time();
  if (next_question_.count() == 0) next_question_ = now + kShortestQuestionGap;
  if (was_interrupted_ || now < next_question_) return was_interrupted_;
  const uint32_t generation = process_generation();
  ++callbacks_entered;
  was_interrupted_ =
      callback_.function(callback_.argument) != 0 || process_generation() != generation;
  --callbacks_entered;
  const std::chrono::nanoseconds answered = coarse_time();
  next_question_ = answered + std::clamp(kGapPerAnswerTime * (answered - now), kShortestQuestionGap,
                                         kLongestQuestionGap);
  return was_interrupted_;
}

std::optional<StopSignal::Clock::time_point> StopSignal::next_look() const {
  if (callback_.function == nullptr) return deadline_;
  return std::min(deadline_.value_or(Clock::time_point::max()),
                  Clock::now() + kShortestQuestionGap);
}

bool StopSignal::is_in_callback() { return callbacks_entered > 0; }

tl::unexpected<Error> StopSignal::reason() const {
  if (was_interrupted_ || stops() != at_start_) {
    return fail(Cause::kStopped, "the request was stopped");
  }
  return fail(Cause::kTimedOut, "the request did not finish within its timeout");
}

}  // namespace tegula
