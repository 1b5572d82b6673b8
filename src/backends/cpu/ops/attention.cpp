#include "backends/cpu/ops/ops.h"
#include "backends/plain/cache.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {
namespace {

using kernels::kPanel;
using kernels::kTileRows;

// A tile is a few queries that share a head of keys: those of one position lie side by side, so
// that a single token reads each key once.
class AttentionKernel {
 public:
  AttentionKernel(const Attend& op, const Site& site)
      : op_(op),
        graph_(site.graph),
        node_(site.node),
        set_(*site.set.attention),
        layout_(site.input(1), op.queries.shape[3]),
        group_(element_count(op.queries.shape, 0, 2) / layout_.heads),
        rows_(group_ * op.queries.shape[2]),
        // A multiple of the page size would put all rows in one set of the processor's cache.
        score_step_(layout_.capacity + kernels::kWidestLanes),
        heads_see_alike_(site.node.inputs.size() < 4 || site.input(3).shape[1] == 1) {}

  int64_t tiles() const { return layout_.heads * divide_up(rows_, kTileRows); }
  int64_t scratch_bytes() const {
    return 4 * kTileRows * (score_step_ + layout_.value_step + layout_.key_size);
  }
  // The length is not known yet. With a few pages, sharing already pays.
  int64_t cycles() const {
    return estimate(layout_.heads * rows_, std::min(layout_.capacity, 4 * kPanel) *
                                               (layout_.key_size + layout_.value_step) / 16);
  }

  // Later queries see more keys, so parts take tiles in turn.
  void operator()(const Frame& frame, Part part) const {
    const int64_t each = divide_up(rows_, kTileRows);
    for (int64_t tile = part.index; tile < tiles(); tile += part.count) {
      const int64_t first = tile % each * kTileRows;
      attend(frame, tile / each, first, std::min(kTileRows, rows_ - first),
             reinterpret_cast<float*>(frame.scratch[part.index]));
    }
  }

 private:
  void attend(const Frame& frame, int64_t head, int64_t first, int64_t rows, float* scores) const {
    const Shape& shape = op_.queries.shape;
    float* const sums = scores + kTileRows * score_step_;
    float* const queries = sums + kTileRows * layout_.value_step;
    std::array<plain::Sight, kTileRows> sights;
    std::array<float*, kTileRows> outs;
    Interval all{layout_.capacity, 0};
    for (int64_t r = 0; r < rows; ++r) {
      const int64_t own = head * group_ + (first + r) % group_;
      const std::array index = {own / shape[1], own % shape[1], (first + r) / group_};
      const float* from =
          frame.input<float>(node_) + plain::row_in(op_.queries, index[0], index[1], index[2]);
      if (const int64_t step = op_.queries.steps[3]; step == 1) {
        std::copy_n(from, shape[3], queries + r * shape[3]);
      } else {
        for (int64_t d = 0; d < shape[3]; ++d) queries[r * shape[3] + d] = from[d * step];
      }
      outs[r] = frame.output<float>(node_) + (own * shape[2] + index[2]) * op_.value_size;
      const bool is_as_before = heads_see_alike_ && r > 0 && (first + r) % group_ > 0;
      sights[r] =
          is_as_before ? sights[r - 1] : plain::sight_of(op_, graph_, node_, frame.tensors, index);
      all = {std::min(all.begin, sights[r].keys.begin), std::max(all.end, sights[r].keys.end)};
    }
    all.begin = round_down(all.begin, kPanel);

    const auto* cache = frame.input<uint8_t>(node_, 1);
    for (int64_t j = all.begin; j < all.end; j += kPanel) {
      set_.product({queries, shape[3], cache + layout_.key(head, j), layout_.is_half, rows,
                    shape[3], kPanel, scores + j, score_step_, false});
    }
    std::array<float, kTileRows> totals;
    const int64_t end = round_up(all.end, kernels::kWidestLanes);
    for (int64_t r = 0; r < rows; ++r) {
      float* const own = scores + r * score_step_;
      const auto [keys, bias] = sights[r];
      std::fill(own + all.begin, own + keys.begin, -INFINITY);
      std::fill(own + keys.end, own + end, -INFINITY);
      if (bias != nullptr || op_.scale != 1) {
        scale_(own + keys.begin, own + keys.begin, keys.size(), op_.scale,
               bias != nullptr ? bias + keys.begin : nullptr);
      }
      totals[r] = set_.weigh(own + all.begin, end - all.begin);
    }
    for (int64_t j = all.begin; j < all.end; j += kPanel) {
      set_.product({scores + j, score_step_, cache + layout_.value(head, j), layout_.is_half, rows,
                    std::min(kPanel, all.end - j), layout_.value_step, sums, layout_.value_step,
                    j > all.begin});
    }
    for (int64_t r = 0; r < rows; ++r) {
      if (totals[r] == 0) {
        std::fill_n(outs[r], op_.value_size, 0.0F);
      } else {
        scale_(sums + r * layout_.value_step, outs[r], op_.value_size, 1 / totals[r],
               static_cast<const float*>(nullptr));
      }
    }
  }

  struct Scaling {
    void operator()(const float* in, float* out, int64_t count, float scale,
                    const float* __restrict bias) const {
      if (bias == nullptr) {
        TG_ROLLED for (int64_t i = 0; i < count; ++i) out[i] = in[i] * scale;
      } else {
        TG_ROLLED for (int64_t i = 0; i < count; ++i) out[i] = in[i] * scale + bias[i];
      }
    }
  };

  const Attend& op_;
  const Graph& graph_;
  const Node& node_;
  const kernels::AttentionKernels& set_;
  plain::CacheLayout layout_;
  int64_t group_;
  int64_t rows_;  // For each head of keys.
  int64_t score_step_;
  bool heads_see_alike_;
  kernels::Vectorised<Scaling> scale_{Scaling()};
};

}  // namespace

HostKernel prepare(const Attend& op, const Site& site) {
  const AttentionKernel kernel(op, site);
  return {{}, kernel.scratch_bytes(), kernel, kernel.tiles(), kernel.cycles()};
}

}  // namespace tegula::cpu
