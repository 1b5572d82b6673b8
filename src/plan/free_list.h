#pragma once

#include <map>
#include <optional>

#include "base/arithmetic.h"

namespace tegula {

/// Hands out ranges of one memory as lifetimes begin and end.
class FreeList {
 public:
  enum class End { kLow, kHigh };

  explicit FreeList(Interval memory) { release(memory); }

  /// Searches from the given end of memory for the first gap that is large enough, and takes `size`
  /// bytes from that same end of the gap.
  std::optional<Interval> take(int64_t size, End end = End::kLow);
  void release(Interval range);
  int64_t largest_gap() const;

 private:
  std::map<int64_t, int64_t> gaps_;  // From begin to end.
};

}  // namespace tegula
