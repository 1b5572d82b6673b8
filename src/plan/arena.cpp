#include "plan/arena.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace tegula {
namespace {

// Byte ranges in order, no two of which touch.
class Ranges {
 public:
  void add(Interval range) {
    const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Interval::end);
    auto last = first;
    for (; last != ranges_.end() && last->begin <= range.end; ++last) {
      range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
    }
    ranges_.insert(ranges_.erase(first, last), range);
  }

  /// The lowest offset, from `offset` on, at which that many bytes overlap no range.
  int64_t first_gap(int64_t offset, int64_t bytes) const {
    for (auto range = std::ranges::upper_bound(ranges_, offset, {}, &Interval::end);
         range != ranges_.end() && range->begin < offset + bytes; ++range) {
      offset = range->end;
    }
    return offset;
  }

 private:
  std::vector<Interval> ranges_;
};

// The bytes in use, as a segment tree over the steps. Neighbouring allocations merge, so thousands
// that are alive at once cost little more than one.
class Occupancy {
 public:
  explicit Occupancy(int64_t steps)
      : steps_(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(steps)))),
        periods_(2 * steps_) {}

  /// Takes the lowest bytes that are free throughout the lifetime, and gives their offset.
  int64_t take(int64_t bytes, Interval lifetime) {
    met_.clear();
    collect(1, {0, steps_}, lifetime);
    int64_t offset = 0;
    for (int64_t before = -1; offset != before;) {
      before = offset;
      for (const auto& [period, is_covered] : met_) {
        offset = (is_covered ? period->ever : period->throughout).first_gap(offset, bytes);
      }
    }
    for (const auto& [period, is_covered] : met_) {
      period->ever.add({offset, offset + bytes});
      if (is_covered) period->throughout.add({offset, offset + bytes});
    }
    return offset;
  }

 private:
  // A node of the tree. `ever` has the bytes in use at some time in its period, and `throughout`
  // those in use for all of it. Neither includes allocations that cover the whole of an ancestor's
  // period.
  struct Period {
    Ranges ever;
    Ranges throughout;
  };

  void collect(size_t index, Interval steps, Interval lifetime) {
    if (!steps.overlaps(lifetime)) return;
    const bool is_covered = steps.within(lifetime) == steps;
    met_.emplace_back(&periods_[index], is_covered);
    if (is_covered) return;
    const int64_t middle = (steps.begin + steps.end) / 2;
    collect(2 * index, {steps.begin, middle}, lifetime);
    collect(2 * index + 1, {middle, steps.end}, lifetime);
  }

  int64_t steps_;
  std::vector<Period> periods_;
  // The periods that the lifetime overlaps, and whether it covers each.
  std::vector<std::pair<Period*, bool>> met_;
};

}  // namespace

// Largest first, each at the lowest offset that is free throughout its life.
ArenaPlan plan_arena(std::span<const Allocation> allocations, int64_t alignment) {
  std::vector<size_t> order(allocations.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return allocations[i].bytes; });

  int64_t steps = 1;
  for (const Allocation& allocation : allocations) steps = std::max(steps, allocation.lifetime.end);

  ArenaPlan plan{.offsets = std::vector<int64_t>(allocations.size())};
  Occupancy occupancy(steps);
  for (const size_t index : order) {
    const int64_t bytes = round_up(allocations[index].bytes, alignment);
    plan.offsets[index] = occupancy.take(bytes, allocations[index].lifetime);
    plan.bytes = std::max(plan.bytes, plan.offsets[index] + bytes);
  }
  return plan;
}

}  // namespace tegula
