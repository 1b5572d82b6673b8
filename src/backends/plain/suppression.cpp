#include <algorithm>

#include "backends/plain/ops.h"

namespace tegula::plain {
namespace {

struct Extent {
  std::array<float, 2> low, high;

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
    if (!(along(0) > 0) || !(along(1) > 0)) return 0;
    const float shared = along(0) * along(1);
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }
};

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
  Suppressor(const Suppress& op, const float* boxes, const float* limits, uint8_t* scratch)
      : op_(op),
        boxes_(boxes),
        most_overlap_(limits[0]),
        least_score_(limits[1]),
        sigma_(limits[2]),
        heap_(reinterpret_cast<Contender*>(scratch)) {}

  void run(std::span<const float> scores, int32_t* chosen, float* chosen_scores) const {
    Contender* end = contenders(scores);
    std::make_heap(heap_, end);
    int32_t count = 0;
    while (count < op_.most && end != heap_) {
      std::pop_heap(heap_, end);
      Contender& best = *--end;
      const float before = best.score;
      if (!survives(best, {chosen, chosen + count})) continue;
      if (best.score == before) {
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
  bool survives(Contender& own, std::span<const int32_t> chosen) const {
    const Extent extent = extent_of(own.box);
    for (int64_t i = std::ssize(chosen); i-- > own.faced;) {
      const float overlap = extent.overlap(extent_of(chosen[i]));
      if (op_.hides_at_limit ? overlap >= most_overlap_ : overlap > most_overlap_) return false;
      if (sigma_ > 0) own.score *= std::exp(-0.5F / sigma_ * overlap * overlap);
    }
    own.faced = static_cast<int32_t>(chosen.size());
    return true;
  }

  const Suppress& op_;
  const float* boxes_;
  float most_overlap_, least_score_, sigma_;
  Contender* heap_;
};

}  // namespace

HostKernel prepare(const Suppress& op, const Graph& graph, const Node& node) {
  const Shape& shape = graph.input(node, 1).shape;
  const auto run = [&op, &node, lists = shape[1], boxes = shape[2]](
                       const Frame& frame, uint8_t* scratch, Interval share) {
    for (int64_t list = share.begin; list < share.end; ++list) {
      Suppressor(op, frame.input<float>(node) + list / lists * boxes * 4,
                 frame.input<float>(node, 2), scratch)
          .run({frame.input<float>(node, 1) + list * boxes, static_cast<size_t>(boxes)},
               frame.output<int32_t>(node) + list * op.most,
               frame.output<float>(node, 1) + list * op.most);
    }
  };
  return shared_kernel(shape[0] * shape[1], 8 * element_count(shape), run,
                       shape[2] * int64_t{sizeof(Contender)});
}

}  // namespace tegula::plain
