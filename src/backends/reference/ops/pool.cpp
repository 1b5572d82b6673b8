#include "backends/reference/ops/ops.h"

namespace tegula::reference {

void run(const Pool& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Tensor& input = graph.input(node);
  const IntegerRange range = range_of(input.type, op.clamp);
  int64_t at = 0;
  Shape index(4);
  do {
    double largest = -INFINITY;
    double sum = 0;
    int32_t count = 0;
    for_each_tap(op.window, input.shape, index, [&](int64_t /*tap*/, int64_t pixel) {
      const auto value = load_element<double>(frame.input<uint8_t>(node), input.type,
                                              pixel * input.channels() + index[3]);
      largest = std::max(largest, value);
      sum += value;
      ++count;
    });
    const bool is_max = op.kind == Pool::Kind::kMax;
    if (input.type == DType::kFloat32) {
      put(frame, graph, node, at++, plain::clamped(is_max ? largest : sum / count, op.clamp));
      continue;
    }
    const auto average = op.kind == Pool::Kind::kAverage ? tg_average : tg_average_ties_up;
    const int32_t result =
        is_max ? static_cast<int32_t>(largest) : average(cast_element<int32_t>(sum), count);
    put(frame, graph, node, at++, tg_clamp(result, range.low, range.high));
  } while (next_index(index, graph.output(node).shape));
}

}  // namespace tegula::reference
