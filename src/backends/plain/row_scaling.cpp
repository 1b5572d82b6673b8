#include "backends/plain/ops.h"
#include "embedded/row_functions.h"

namespace tegula::plain {

HostKernel prepare(const RowQuantize& op, const Graph& graph, const Node& node) {
  const int64_t depth = graph.input(node).channels();
  const int64_t rows = graph.input(node).elements() / depth;
  const auto run = [&op, &node, depth](const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    for (int64_t row = share.begin; row < share.end; ++row) {
      frame.output<float>(node, 1)[row] =
          tg_quantize_row(op.is_asymmetric, frame.input<float>(node) + row * depth,
                          frame.output<int16_t>(node) + row * depth, static_cast<int32_t>(depth));
    }
  };
  return shared_kernel(rows, rows * depth * 6, run);
}

HostKernel prepare(const L2Normalize& op, const Graph& graph, const Node& node) {
  return by_rows<int8_t, int8_t>(graph, node, 6,
                                 [&op, zero_point = graph.input(node).zero_point](auto... row) {
                                   tg_normalize_row(zero_point, op.shifts_first, row...);
                                 });
}

}  // namespace tegula::plain
