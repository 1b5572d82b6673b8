#include "backends/reference/ops/ops.h"

namespace tegula::reference {
namespace {

template <typename Total>
void reduce(const Reduce& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  const Shape to_output = broadcast_strides(output.shape, output.shape.size());
  std::vector<Total> totals(output.elements(), plain::identity_of<Total>(op.kind));
  int64_t at = 0;
  Shape index(input.shape.size());
  do {
    Total& total = totals[offset_of(index, to_output)];
    total = plain::binary_result(plain::step_of(op.kind), total,
                                 load_element<Total>(frame.input<uint8_t>(node), input.type, at++));
  } while (next_index(index, input.shape));

  const int64_t count = input.elements() / output.elements();
  for (at = 0; at < std::ssize(totals); ++at) {
    if (op.kind == Reduce::Kind::kScaledSum) {
      const int64_t sum = cast_element<int64_t>(totals[at]) - count * input.zero_point;
      put(frame, graph, node, at,
          requantize(op.rounding, sum, op.multiplier, output.zero_point, range_of(output.type)));
    } else {
      put(frame, graph, node, at, totals[at] / Total(op.kind == Reduce::Kind::kMean ? count : 1));
    }
  }
}

}  // namespace

void run(const Reduce& op, const Graph& graph, const Node& node, const Frame& frame) {
  (graph.input(node).type == DType::kFloat32 ? reduce<float> : reduce<int64_t>)(op, graph, node,
                                                                                frame);
}

}  // namespace tegula::reference
