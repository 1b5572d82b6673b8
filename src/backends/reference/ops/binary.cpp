#include "backends/reference/ops/ops.h"

namespace tegula::reference {

void run(const Binary& op, const Graph& graph, const Node& node, const Frame& frame) {
  if (may_divide_by_zero(graph, node) &&
      has_zero(graph.input(node, 1), frame.input<uint8_t>(node, 1))) {
    frame.fault = kDivisionByZero;
    return;
  }
  const Tensor& output = graph.output(node);
  const size_t rank = output.shape.size();
  const Shape strides[2] = {broadcast_strides(graph.input(node, 0).shape, rank),
                            broadcast_strides(graph.input(node, 1).shape, rank)};
  const tg_binary scaled = scaled_binary(graph, node);
  with_element_type(graph.input(node).type, [&]<typename T>(T /*zero*/) {
    int64_t at = 0;
    Shape index(rank);
    do {
      const T a = frame.input<T>(node, 0)[offset_of(index, strides[0])];
      const T b = frame.input<T>(node, 1)[offset_of(index, strides[1])];
      if (op.scaling) {
        put(frame, graph, node, at++, tg_binary_apply(&scaled, scaled.kind, a, b));
      } else {
        put(frame, graph, node, at++,
            plain::clamped(plain::binary_result(op.kind, a, b, op.only_compares), op.clamp));
      }
    } while (next_index(index, output.shape));
  });
}

}  // namespace tegula::reference
