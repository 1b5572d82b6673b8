#include "backends/reference/ops/ops.h"

namespace tegula::reference {

void run(const Pool& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Tensor& input = graph.input(node);
  const IntegerRange range = range_of(input.type, op.clamp);
  const bool is_float = input.type == DType::kFloat32;
  int64_t at = 0;
  Shape index(4);
  do {
    const auto count =
        static_cast<int32_t>(taps_inside(op.window.y, index[1], input.shape[1]).size() *
                             taps_inside(op.window.x, index[2], input.shape[2]).size());
    float largest = -INFINITY;
    tg_float_sum real_sum = tg_begin_sum(count);
    int64_t sum = 0;
    for_each_tap(op.window, input.shape, index, [&](int64_t /*tap*/, int64_t pixel) {
      const auto value = load_element<float>(frame.input<uint8_t>(node), input.type,
                                             pixel * input.channels() + index[3]);
      largest = std::max(largest, value);
      if (is_float) return tg_add_to_sum(&real_sum, value);
      sum += static_cast<int64_t>(value);
    });
    const bool is_max = op.kind == Pool::Kind::kMax;
    if (is_float) {
      const float mean = tg_end_sum(real_sum) / static_cast<float>(count);
      put(frame, graph, node, at++, plain::clamped(is_max ? largest : mean, op.clamp));
      continue;
    }
    const auto average = op.kind == Pool::Kind::kAverage ? tg_average : tg_average_ties_up;
    const int32_t result = is_max ? static_cast<int32_t>(largest) : average(sum, count);
    put(frame, graph, node, at++, tg_clamp(result, range.low, range.high));
  } while (next_index(index, graph.output(node).shape));
}

}  // namespace tegula::reference
