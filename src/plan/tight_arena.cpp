#include "plan/tight_arena.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace tegula {
namespace {

// The search visits about this many pairs of allocations, which takes a tenth of a second.
constexpr int64_t kMostWork = 5'000'000;
constexpr int64_t kMostTrials = 20'000;

// An allocation that is alive at the same time as another.
struct Neighbour {
  size_t index;
  int64_t below;  // How far below the neighbour's start the other must start,
  int64_t above;  // or else how far above.
};

int64_t pairs_alive_together(std::span<const Allocation> allocations) {
  std::vector<int64_t> ends;
  for (const Allocation& allocation : allocations) ends.push_back(allocation.lifetime.end);
  std::ranges::sort(ends);
  int64_t pairs = std::ssize(ends) * (std::ssize(ends) - 1) / 2;
  for (const Allocation& allocation : allocations) {
    pairs -= std::ranges::upper_bound(ends, allocation.lifetime.begin) - ends.begin();
  }
  return pairs;
}

using Order = std::vector<size_t>;

class Packer {
 public:
  Packer(std::span<const Allocation> allocations, std::span<const Overlap> overlaps,
         int64_t alignment)
      : allocations_(allocations), alignment_(alignment), neighbours_(allocations.size()) {
    const Order by_start = sorted_by([](const Allocation& a) { return a.lifetime.begin; });
    for (auto a = by_start.begin(); a != by_start.end(); ++a) {
      const int64_t end = allocations[*a].lifetime.end;
      for (auto b = a + 1; b != by_start.end() && allocations[*b].lifetime.begin < end; ++b) {
        neighbours_[*a].push_back({*b, size(*a), size(*b)});
        neighbours_[*b].push_back({*a, size(*b), size(*a)});
        work_ += 2;
      }
    }
    for (const Overlap& overlap : overlaps) {
      const int64_t lead = std::min(round_up(overlap.lead, alignment), size(overlap.output));
      for (Neighbour& other : neighbours_[overlap.output]) {
        if (other.index == overlap.input) other.below = lead;
      }
      for (Neighbour& other : neighbours_[overlap.input]) {
        if (other.index == overlap.output) other.above = lead;
      }
    }
  }

  ArenaPlan search(int64_t least_bytes) {
    // Placing the latest allocations first lets each input sit just above the output that
    // overwrites it.
    Order order = sorted_by([](const Allocation& a) { return -a.lifetime.begin; });
    ArenaPlan best = place(order);
    const auto attempt = [&](Order other) {
      ArenaPlan plan = place(other);
      if (plan.bytes > best.bytes) return;
      best = std::move(plan);
      order = std::move(other);
    };
    attempt(sorted_by([](const Allocation& a) { return -a.bytes; }));
    const int64_t trials = std::min(kMostTrials, kMostWork / (work_ + std::ssize(order) + 1));
    for (int64_t trial = 0; trial < trials && best.bytes > least_bytes; ++trial) {
      attempt(varied(order, best));
    }
    return best;
  }

 private:
  int64_t size(size_t index) const { return round_up(allocations_[index].bytes, alignment_); }

  template <typename Key>
  Order sorted_by(const Key& key) const {
    Order order(allocations_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t i) { return key(allocations_[i]); });
    return order;
  }

  // Gives each allocation in turn the lowest offset that the earlier ones leave free.
  ArenaPlan place(const Order& order) const {
    ArenaPlan plan{.offsets = std::vector<int64_t>(order.size(), -1)};
    std::vector<Interval> forbidden;  // Open at both ends.
    for (const size_t index : order) {
      forbidden.clear();
      for (const Neighbour& other : neighbours_[index]) {
        const int64_t start = plan.offsets[other.index];
        if (start >= 0) forbidden.push_back({start - other.below, start + other.above});
      }
      std::ranges::sort(forbidden, {}, &Interval::begin);
      int64_t offset = 0;
      for (const Interval range : forbidden) {
        if (offset > range.begin) offset = std::max(offset, range.end);
      }
      plan.offsets[index] = offset;
      plan.bytes = std::max(plan.bytes, offset + size(index));
    }
    return plan;
  }

  // Picks an allocation at the arena's top, or one a few neighbours away from it, and moves it to a
  // random place in the order.
  Order varied(Order order, const ArenaPlan& plan) {
    Order tops;
    for (const size_t index : order) {
      if (plan.offsets[index] + size(index) == plan.bytes) tops.push_back(index);
    }
    size_t moved = tops[random_() % tops.size()];
    for (size_t hops = random_() % 6; hops > 0 && !neighbours_[moved].empty(); --hops) {
      moved = neighbours_[moved][random_() % neighbours_[moved].size()].index;
    }
    std::erase(order, moved);
    order.insert(order.begin() + static_cast<int64_t>(random_() % (order.size() + 1)), moved);
    return order;
  }

  std::span<const Allocation> allocations_;
  int64_t alignment_;
  std::vector<std::vector<Neighbour>> neighbours_;
  int64_t work_ = 0;
  std::mt19937 random_;
};

}  // namespace

ArenaPlan plan_tight_arena(std::span<const Allocation> allocations,
                           std::span<const Overlap> overlaps, int64_t alignment,
                           int64_t least_bytes) {
  // Listing so many pairs, as of a long unrolled loop, would take too much memory.
  if (pairs_alive_together(allocations) > kMostWork) return plan_arena(allocations, alignment);
  return Packer(allocations, overlaps, alignment).search(least_bytes);
}

}  // namespace tegula
