#include "emulator/liveness.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tegula::emulator {
namespace {

constexpr float kUnwritten = -1;
constexpr float kUntilTheEnd = INFINITY;

}  // namespace

// When the job outlasts the time steps, they are merged in pairs, so their number stays the same.
void Liveness::change(Time time, int64_t bytes) {
  for (; time >= step_ * static_cast<Time>(changes_.size()); step_ *= 2) {
    for (size_t i = 0; i < changes_.size(); ++i) {
      changes_[i] = 2 * i < changes_.size() ? changes_[2 * i] + changes_[2 * i + 1] : 0;
    }
  }
  changes_[static_cast<size_t>(time / step_)] += bytes;
}

void Liveness::note(const Memory& memory, const Access& access, Kind kind, Time now) {
  std::vector<float>& words =
      live_until_.try_emplace(&memory, divide_up(memory.size(), kWordBytes), kUnwritten)
          .first->second;
  const auto instant = static_cast<float>(now);
  const bool is_shared = kind == Kind::kShared;
  for (const Interval run : access.runs) {
    const auto end = words.begin() + run.end / kWordBytes;
    for (auto first = words.begin() + run.begin / kWordBytes; first != end;) {
      const float known = *first;
      const auto last = std::find_if(first, end, [&](float other) { return other != known; });
      const int64_t bytes = (last - first) * kWordBytes;
      if (known != kUntilTheEnd && access.writes) {
        if (is_shared) change(instant, bytes);
        std::fill(first, last, is_shared ? kUntilTheEnd : instant);
      } else if (known != kUntilTheEnd && (known != kUnwritten || is_shared)) {
        change(std::max(known, 0.0F), bytes);
        change(instant, -bytes);
        std::fill(first, last, instant);
      }
      first = last;
    }
  }
}

Occupancy Liveness::build(Time end) && {
  change(end, 0);
  changes_.resize(static_cast<size_t>(end / step_) + 1);
  std::partial_sum(changes_.begin(), changes_.end(), changes_.begin());
  return {step_, std::move(changes_)};
}

}  // namespace tegula::emulator
