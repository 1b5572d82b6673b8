#include <algorithm>

#include "backends/plain/ops.h"
#include "kernels/vectorised.h"

namespace tegula::plain {
namespace {

struct Extent {
  std::array<float, 2> low, high;

  Extent(std::array<float, 2> least, std::array<float, 2> most) : low(least), high(most) {}
  Extent(const float* corners, bool sorts)
      : low{corners[0], corners[1]}, high{corners[2], corners[3]} {
    for (size_t axis = 0; axis < 2 && sorts; ++axis) {
      if (low[axis] > high[axis]) std::swap(low[axis], high[axis]);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  // Intersection over union.
  float overlap(const Extent& other) const {
    const auto along = [&](size_t axis) {
      return std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]);
    };
    const float shared = along(0) * along(1);
    const float share = shared / (area() + other.area() - shared);
    return along(0) > 0 && shared > 0 ? share : 0;
  }
};

// The boxes chosen so far, with a list for each edge so that a loop over them is vectorised.
struct ChosenBoxes {
  float* edges;
  int64_t most;

  Extent operator[](int64_t i) const {
    return {{edges[i], edges[most + i]}, {edges[2 * most + i], edges[3 * most + i]}};
  }
  void set(int64_t i, const Extent& box) const {
    for (int64_t axis = 0; axis < 2; ++axis) {
      edges[axis * most + i] = box.low[axis];
      edges[(2 + axis) * most + i] = box.high[axis];
    }
  }
};

// Whether one of those overlaps the box by more than the limit.
const auto kIsHidden = [](Extent box, ChosenBoxes chosen, Interval among, float limit) {
  constexpr int64_t kAtOnce = 128;
  int is_hidden = 0;
  for (int64_t first = among.begin; first < among.end && is_hidden == 0; first += kAtOnce) {
    const int64_t end = std::min(first + kAtOnce, among.end);
    for (int64_t i = first; i < end; ++i)
      is_hidden |= static_cast<int>(box.overlap(chosen[i]) > limit);
  }
  return is_hidden != 0;
};
using HidingTest = kernels::Vectorised<std::decay_t<decltype(kIsHidden)>>;

struct Contender {
  float score;
  int32_t box;
  int32_t faced;  // So many of the chosen boxes have had their effect on the score.

  bool operator<(const Contender& other) const {
    return score < other.score || (score == other.score && box > other.box);
  }
};

class Suppressor {
 public:
  Suppressor(const Suppress& op, HidingTest is_hidden, const float* boxes, const float* limits,
             uint8_t* scratch)
      : op_(op),
        is_hidden_(is_hidden),
        boxes_(boxes),
        most_overlap_(op.hides_at_limit ? std::nextafter(limits[0], -INFINITY) : limits[0]),
        least_score_(limits[1]),
        sigma_(limits[2]),
        chosen_{reinterpret_cast<float*>(scratch), op.most},
        heap_(reinterpret_cast<Contender*>(chosen_.edges + 4 * op.most)) {}

  void run(std::span<const float> scores, int32_t* chosen, float* chosen_scores) const {
    Contender* end = contenders(scores);
    std::make_heap(heap_, end);
    int32_t count = 0;
    while (count < op_.most && end != heap_) {
      std::pop_heap(heap_, end);
      Contender& best = *--end;
      const float before = best.score;
      if (!survives(best, count)) continue;
      if (best.score == before) {
        chosen_.set(count, extent_of(best.box));
        chosen[count] = best.box;
        chosen_scores[count++] = best.score;
      } else if (is_high_enough(best.score)) {
        std::push_heap(heap_, ++end);
      }
    }
    std::fill(chosen + count, chosen + op_.most, -1);
    std::fill(chosen_scores + count, chosen_scores + op_.most, 0);
  }

 private:
  bool is_high_enough(float score) const { return !std::isnan(score) && !(score <= least_score_); }
  Extent extent_of(int64_t box) const { return {boxes_ + 4 * box, op_.sorts_corners}; }

  Contender* contenders(std::span<const float> scores) const {
    Contender* end = heap_;
    for (int32_t box = 0; box < std::ssize(scores); ++box) {
      if (is_high_enough(scores[box])) *end++ = {scores[box], box, 0};
    }
    if (!op_.candidates || end - heap_ <= *op_.candidates) return end;
    std::nth_element(heap_, heap_ + *op_.candidates, end,
                     [](const Contender& a, const Contender& b) { return b < a; });
    return heap_ + *op_.candidates;
  }

  // Also lowers its score for the overlaps that do not hide it.
  bool survives(Contender& own, int32_t count) const {
    const Extent extent = extent_of(own.box);
    if (is_hidden_(extent, chosen_, Interval{own.faced, count}, most_overlap_)) return false;
    for (int64_t i = count; sigma_ > 0 && i-- > own.faced;) {
      const float overlap = extent.overlap(chosen_[i]);
      own.score *= std::exp(-0.5F / sigma_ * overlap * overlap);
    }
    own.faced = count;
    return true;
  }

  const Suppress& op_;
  HidingTest is_hidden_;
  const float* boxes_;
  float most_overlap_, least_score_, sigma_;
  ChosenBoxes chosen_;
  Contender* heap_;
};

}  // namespace

HostKernel prepare(const Suppress& op, const Graph& graph, const Node& node) {
  const Shape& shape = graph.input(node, 1).shape;
  const auto run = [&op, &node, lists = shape[1], boxes = shape[2],
                    is_hidden = HidingTest(kIsHidden)](const Frame& frame, uint8_t* scratch,
                                                       Interval share) {
    for (int64_t list = share.begin; list < share.end; ++list) {
      Suppressor(op, is_hidden, frame.input<float>(node) + list / lists * boxes * 4,
                 frame.input<float>(node, 2), scratch)
          .run({frame.input<float>(node, 1) + list * boxes, static_cast<size_t>(boxes)},
               frame.output<int32_t>(node) + list * op.most,
               frame.output<float>(node, 1) + list * op.most);
    }
  };
  return shared_kernel(shape[0] * shape[1], 8 * element_count(shape), run,
                       op.most * 16 + shape[2] * int64_t{sizeof(Contender)});
}

}  // namespace tegula::plain
