#include "backends/plain/cache.h"
#include "backends/reference/ops/ops.h"
#include "kernels/portable/portable.h"

namespace tegula::reference {

void run(const Attend& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Shape& shape = op.queries.shape;
  const plain::CacheLayout layout(graph.input(node, 1), shape[3]);
  const int64_t group = shape[0] * shape[1] / layout.heads;
  const auto cached = [&](int64_t byte, int64_t element) {
    const uint8_t* at = frame.input<uint8_t>(node, 1) + byte + element * layout.width;
    return layout.is_half ? from_half(load_unaligned<uint16_t>(at)) : load_unaligned<float>(at);
  };
  std::vector<float> weights;
  for (int64_t row = 0; row < element_count(shape, 0, 3); ++row) {
    const std::array index = {row / shape[2] / shape[1], row / shape[2] % shape[1], row % shape[2]};
    const float* query =
        frame.input<float>(node) + plain::row_in(op.queries, index[0], index[1], index[2]);
    const int64_t head = row / shape[2] / group;
    const auto [keys, bias] = plain::sight_of(op, graph, node, frame.tensors, index);
    weights.assign(round_up(keys.end, kernels::kWidestLanes), -INFINITY);
    for (int64_t j = keys.begin; j < keys.end; ++j) {
      const int64_t key = layout.key(head, j);
      float score = 0;
      for (int64_t d = 0; d < shape[3]; ++d)
        score = std::fma(query[d * op.queries.steps[3]], cached(key, d * kernels::kPanel), score);
      weights[j] = bias != nullptr ? score * op.scale + bias[j] : score * op.scale;
    }
    const float total = kernels::portable::kAttention.weigh(weights.data(), std::ssize(weights));
    const std::span<float> out(frame.output<float>(node) + row * op.value_size, op.value_size);
    std::ranges::fill(out, 0);
    for (int64_t j = keys.begin; j < keys.end; ++j) {
      const int64_t value = layout.value(head, j);
      for (int64_t d = 0; d < op.value_size; ++d)
        out[d] = std::fma(weights[j], cached(value, d), out[d]);
    }
    for (float& sum : out) sum = total == 0 ? 0 : sum * (1 / total);
  }
}

}  // namespace tegula::reference
