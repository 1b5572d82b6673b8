#include "backends/reference/ops/ops.h"

namespace tegula::reference {
namespace {

// One total for each output, after `take_in(total, value)` for each input in order.
template <typename Value, typename Total, typename TakeIn>
std::vector<Total> totals_of(const Graph& graph, const Node& node, const Frame& frame, Total start,
                             const TakeIn& take_in) {
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  const Shape to_output = broadcast_strides(output.shape, output.shape.size());
  std::vector<Total> totals(output.elements(), start);
  int64_t at = 0;
  Shape index(input.shape.size());
  do {
    take_in(totals[offset_of(index, to_output)],
            load_element<Value>(frame.input<uint8_t>(node), input.type, at++));
  } while (next_index(index, input.shape));
  return totals;
}

template <typename T>
std::vector<T> folded(const Reduce& op, const Graph& graph, const Node& node, const Frame& frame) {
  return totals_of<T>(graph, node, frame, plain::identity_of<T>(op.kind), [&](T& total, T value) {
    total = plain::binary_result(plain::step_of(op.kind), value, total, op.skips_nan);
  });
}

}  // namespace

void run(const Reduce& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  const int64_t count = input.elements() / output.elements();
  const int64_t divisor = op.kind == Reduce::Kind::kMean ? count : 1;
  int64_t at = 0;
  if (plain::adds_floats(op, input.type)) {
    const auto add = [](tg_float_sum& sum, float value) { tg_add_to_sum(&sum, value); };
    for (const tg_float_sum sum : totals_of<float>(graph, node, frame, tg_begin_sum(count), add)) {
      put(frame, graph, node, at++, tg_end_sum(sum) / static_cast<float>(divisor));
    }
  } else if (input.type == DType::kFloat32) {
    std::ranges::copy(folded<float>(op, graph, node, frame), frame.output<float>(node));
  } else {
    for (const int64_t total : folded<int64_t>(op, graph, node, frame)) {
      put(frame, graph, node, at++,
          op.kind == Reduce::Kind::kScaledSum
              ? requantize_total(op, total - count * input.zero_point, output.zero_point,
                                 range_of(output.type))
              : total / divisor);
    }
  }
}

}  // namespace tegula::reference
