#include <cmath>

#include "backends/plain/ops.h"

namespace tegula::plain {
namespace {

struct Box {
  float top, left, bottom, right;

  float area() const { return (bottom - top) * (right - left); }
};

struct Candidate {
  float score;
  int32_t box;
  int32_t label;
  int32_t order;  // Among equal scores.
};

bool ranks_before(const Candidate& a, const Candidate& b) {
  return a.score > b.score || (a.score == b.score && a.order < b.order);
}

float overlap(Box a, Box b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float shared = std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0F) *
                       std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0F);
  return shared / (a.area() + b.area() - shared);
}

class Detector {
 public:
  static int64_t scratch_bytes(const Detection& op, int64_t boxes) {
    return boxes * int64_t{sizeof(Box)} +
           (2 * boxes + op.max_detections + op.classes) * int64_t{sizeof(Candidate)};
  }

  Detector(const Detection& op, const Graph& graph, const Node& node, const Frame& frame)
      : op_(op),
        count_(graph.input(node).shape[1]),
        score_step_(graph.input(node, 1).channels()),
        scores_(frame.input<float>(node, 1) + score_step_ - op.classes),
        boxes_(reinterpret_cast<Box*>(frame.scratch[0])),
        candidates_(reinterpret_cast<Candidate*>(boxes_ + count_)),
        out_(frame.output<float>(node)) {
    for (int64_t i = 0; i < count_; ++i) {
      boxes_[i] = decode(frame.input<float>(node) + i * graph.input(node).channels(),
                         frame.input<float>(node, 2) + 4 * i);
    }
  }

  void run() {
    std::fill_n(out_, 6 * op_.slots(), 0);
    out_[6 * op_.slots()] = static_cast<float>(op_.detections_per_class ? by_class() : by_box());
  }

 private:
  Box decode(const float* code, const float* anchor) const {
    std::array<float, 2> centre{};
    std::array<float, 2> half{};
    for (size_t i = 0; i < 2; ++i) {
      centre[i] = static_cast<float>(double{code[i]} / op_.scales[i] * anchor[i + 2] + anchor[i]);
      half[i] = static_cast<float>(0.5 * std::exp(double{code[i + 2]} / op_.scales[i + 2]) *
                                   anchor[i + 2]);
    }
    return {centre[0] - half[0], centre[1] - half[1], centre[0] + half[0], centre[1] + half[1]};
  }

  // Leaves the best boxes that no better one overlaps at the start of `candidates_`.
  template <typename Score>
  std::span<Candidate> suppress(int64_t most, int32_t label, const Score& score_of) {
    int64_t count = 0;
    for (int32_t box = 0; box < count_; ++box) {
      const float score = score_of(scores_ + box * score_step_);
      if (score >= op_.score_threshold) candidates_[count++] = {score, box, label, box};
    }
    std::sort(candidates_, candidates_ + count, ranks_before);
    int64_t kept = 0;
    for (int64_t i = 0; i < count && kept < most; ++i) {
      const auto hides = [&](const Candidate& better) {
        return overlap(boxes_[better.box], boxes_[candidates_[i].box]) > op_.overlap_threshold;
      };
      if (std::none_of(candidates_, candidates_ + kept, hides))
        candidates_[kept++] = candidates_[i];
    }
    return {candidates_, static_cast<size_t>(kept)};
  }

  void report(int64_t slot, const Candidate& found) {
    std::memcpy(out_ + 4 * slot, &boxes_[found.box], sizeof(Box));
    out_[4 * op_.slots() + slot] = static_cast<float>(found.label);
    out_[5 * op_.slots() + slot] = found.score;
  }

  int64_t by_box() {
    const std::span<Candidate> found = suppress(op_.max_detections, 0, [&](const float* row) {
      return *std::max_element(row, row + op_.classes);
    });
    Candidate* const labels = candidates_ + count_;
    const int64_t listed = std::min(op_.classes_per_detection, op_.classes);
    for (int64_t i = 0; i < std::ssize(found); ++i) {
      for (int32_t label = 0; label < op_.classes; ++label) {
        const float score = scores_[found[i].box * score_step_ + label];
        labels[label] = {std::isnan(score) ? -INFINITY : score, found[i].box, label, label};
      }
      std::partial_sort(labels, labels + listed, labels + op_.classes, ranks_before);
      for (int64_t j = 0; j < listed; ++j) report(i * op_.classes_per_detection + j, labels[j]);
    }
    return std::ssize(found);
  }

  int64_t by_class() {
    Candidate* const best = candidates_ + count_;
    int32_t count = 0;
    for (int32_t label = 0; label < op_.classes; ++label) {
      const int64_t most = std::min(*op_.detections_per_class, op_.max_detections);
      for (const Candidate& found :
           suppress(most, label, [&](const float* row) { return row[label]; })) {
        best[count++] = found;
      }
      for (int32_t i = 0; i < count; ++i) best[i].order = i;
      std::sort(best, best + count, ranks_before);
      count = std::min(count, op_.max_detections);
    }
    for (int32_t i = 0; i < count; ++i) report(i, best[i]);
    return count;
  }

  const Detection& op_;
  int64_t count_, score_step_;
  const float* scores_;  // Past any background class.
  Box* boxes_;
  Candidate* candidates_;
  float* out_;
};

}  // namespace

HostKernel prepare(const Detection& op, const Graph& graph, const Node& node) {
  return {[&](const Frame& frame) { Detector(op, graph, node, frame).run(); },
          Detector::scratch_bytes(op, graph.input(node).shape[1])};
}

}  // namespace tegula::plain
