#include "backends/reference/ops/ops.h"

namespace tegula::reference {

void run(const MatMul& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Tensor& left = graph.input(node);
  const Tensor& right = graph.input(node, 1);
  const Tensor& output = graph.output(node);
  const int64_t depth = left.channels();
  const IntegerRange range = range_of(output.type);
  with_element_type(left.type, [&]<typename T>(T /*zero*/) {
    int64_t at = 0;
    Shape index(3);
    do {
      const T* a = frame.input<T>(node, 0) + (index[0] * left.shape[1] + index[1]) * depth;
      const T* b = frame.input<T>(node, 1) + (index[0] * right.shape[1] + index[2]) * depth;
      if constexpr (std::is_integral_v<T>) {
        int64_t sum = 0;
        for (int64_t i = 0; i < depth; ++i) {
          sum += (int64_t{a[i]} - left.zero_point) * (int64_t{b[i]} - right.zero_point);
        }
        put(frame, graph, node, at++,
            requantize(op.rounding, sum, op.multiplier, output.zero_point, range));
      } else {
        tg_float_sum sum = tg_begin_sum(depth);
        for (int64_t i = 0; i < depth; ++i) tg_add_to_sum(&sum, a[i] * b[i]);
        put(frame, graph, node, at++, tg_end_sum(sum));
      }
    } while (next_index(index, output.shape));
  });
}

}  // namespace tegula::reference
