#include "backends/plain/cache.h"

#include "backends/plain/ops.h"
#include "base/elements.h"
#include "kernels/kernels.h"
#include "kernels/transpose.h"

namespace tegula::plain {
namespace {

using kernels::kPanel;

class KeyWriter {
 public:
  KeyWriter(const StoreKeys& op, const Graph& graph, const Node& node)
      : op_(op), node_(node), layout_(graph.output(node), op.keys.shape[3]) {}

  int64_t scratch_bytes() const { return 4 * kPanel * (layout_.key_size + layout_.value_step); }

  void operator()(const Frame& frame, Part part) const {
    const Shape& shape = op_.keys.shape;
    const bool appends = node_.inputs.size() > 2;
    uint8_t* const cache = frame.output<uint8_t>(node_);
    auto* const scratch = reinterpret_cast<float*>(frame.scratch[part.index]);
    const auto start_of = [&](int64_t b) {
      return appends ? frame.input<int64_t>(node_, 3)[b] : 0;
    };
    for (int64_t b = 0; b < shape[0]; ++b) {
      if (start_of(b) >= 0 && start_of(b) <= layout_.capacity - shape[2]) continue;
      if (part.index == 0) frame.fault = "its mask puts the new positions outside the cache";
      return;
    }
    const Interval share = part.of(layout_.heads);
    for (int64_t head = share.begin; head < share.end; ++head) {
      const int64_t b = head / shape[1];
      for (int64_t i = 0, count = 0; i < shape[2]; i += count) {
        const int64_t position = start_of(b) + i;
        count = std::min(shape[2] - i, kPanel - position % kPanel);
        if (count == kPanel) fetch_page(frame, b, head % shape[1], i);
        put_keys(frame.input<float>(node_) + row_in(op_.keys, b, head % shape[1], i), count,
                 cache + layout_.key(head, position), scratch);
        put_values(frame.input<float>(node_, 1) + row_in(op_.values, b, head % shape[1], i), count,
                   cache + layout_.value(head, position), scratch);
      }
    }
  }

 private:
  // An encoder's keys come from memory in every run, and a transposition would wait for each row.
  void fetch_page(const Frame& frame, int64_t b, int64_t head, int64_t first) const {
    for (const Rearranged* view : {&op_.keys, &op_.values}) {
      const float* from =
          frame.input<float>(node_, view == &op_.keys ? 0 : 1) + row_in(*view, b, head, first);
      for (int64_t i = 0; i < kPanel; ++i, from += view->steps[2]) {
        for (int64_t d = 0; d < view->shape[3]; d += 16) __builtin_prefetch(from + d);
      }
    }
  }

  void put(const float* from, int64_t count, uint8_t* to) const {
    auto* const shorts = reinterpret_cast<uint16_t*>(to);
    if (!layout_.is_half) {
      std::memmove(to, from, count * sizeof(float));
    } else if (halves_ != nullptr) {
      halves_->narrow(from, shorts, count);
    } else {
      std::transform(from, from + count, shorts, to_half);
    }
  }

  void put_keys(const float* from, int64_t count, uint8_t* to, float* scratch) const {
    const Shape& steps = op_.keys.steps;
    const int64_t size = layout_.key_size;
    if (count == kPanel && steps[3] == 1) {
      kernels::transpose_words(reinterpret_cast<const uint8_t*>(from), 4 * steps[2],
                               reinterpret_cast<uint8_t*>(scratch), 4 * kPanel, kPanel, size);
      return put(scratch, size * kPanel, to);
    }
    auto* const narrow = reinterpret_cast<uint16_t*>(scratch + size);
    for (int64_t i = 0; i < count; ++i, from += steps[2]) {
      for (int64_t d = 0; d < size; ++d) scratch[d] = from[d * steps[3]];
      if (layout_.is_half) {
        put(scratch, size, reinterpret_cast<uint8_t*>(narrow));
        for (int64_t d = 0; d < size; ++d)
          reinterpret_cast<uint16_t*>(to)[d * kPanel + i] = narrow[d];
      } else {
        for (int64_t d = 0; d < size; ++d)
          reinterpret_cast<float*>(to)[d * kPanel + i] = scratch[d];
      }
    }
  }

  void put_values(const float* from, int64_t count, uint8_t* to, float* scratch) const {
    const Shape& steps = op_.values.steps;
    const int64_t size = op_.values.shape[3];
    if (steps[3] == 1 && steps[2] == size && size == layout_.value_step)
      return put(from, count * size, to);
    for (int64_t i = 0; i < count; ++i, from += steps[2]) {
      for (int64_t d = 0; d < size && steps[3] != 1; ++d) scratch[d] = from[d * steps[3]];
      put(steps[3] == 1 ? from : scratch, size, to + i * layout_.value_step * layout_.width);
    }
  }

  const StoreKeys& op_;
  const Node& node_;
  CacheLayout layout_;
  const kernels::HalfKernels* halves_ = kernels::best_kernels().halves;
};

}  // namespace

HostKernel prepare(const StoreKeys& op, const Graph& graph, const Node& node) {
  const KeyWriter writer(op, graph, node);
  return {.scratch_bytes = writer.scratch_bytes(),
          .part = writer,
          .items = graph.output(node).shape[1],
          .cycles = element_count(op.keys.shape)};
}

Sight sight_of(const Attend& op, const Graph& graph, const Node& node,
               std::span<uint8_t* const> tensors, std::array<int64_t, 3> query) {
  const auto* ends = reinterpret_cast<const int64_t*>(tensors[node.inputs[2]]);
  Sight sight;
  int64_t& end = sight.keys.end;
  end = std::clamp<int64_t>(ends[query[0] * op.queries.shape[2] + query[2]], 0,
                            graph.input(node, 1).shape[0] * kPanel);
  if (node.inputs.size() > 3) {
    const Shape& shape = graph.input(node, 3).shape;
    int64_t row = 0;
    for (size_t axis = 0; axis < query.size(); ++axis)
      row = row * shape[axis] + (shape[axis] > 1 ? query[axis] : 0);
    sight.bias = reinterpret_cast<const float*>(tensors[node.inputs[3]]) + row * shape[3];
    end = std::min(end, shape[3]);
  }
  if (op.window > 0) sight.keys.begin = std::max<int64_t>(end - op.window, 0);
  if (sight.bias == nullptr) return sight;
  int64_t last = end;
  for (constexpr int kAtOnce = 32; last - kAtOnce >= sight.keys.begin; last -= kAtOnce) {
    int hidden = 0;
    for (int i = 0; i < kAtOnce; ++i)
      hidden += sight.bias[last - kAtOnce + i] <= kernels::kMaskedOut ? 1 : 0;
    if (hidden < kAtOnce) break;
  }
  while (last > sight.keys.begin && sight.bias[last - 1] <= kernels::kMaskedOut) --last;
  if (last > sight.keys.begin) end = last;
  return sight;
}

}  // namespace tegula::plain
