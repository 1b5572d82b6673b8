#include "backends/plain/ops.h"
#include "embedded/row_functions.h"

namespace tegula::plain {

HostKernel prepare(const RowQuantize& op, const Graph& graph, const Node& node) {
  if (graph.output(node).type == DType::kFloat32) {
    return by_rows<float, float>(graph, node, 2, [&op](const float* in, float* out, int64_t count) {
      *out = tg_row_scale_of(op.is_asymmetric, in, count).scale;
    });
  }
  return by_rows<float, int16_t>(graph, node, 6,
                                 [&op](auto... row) { tg_quantize_row(op.is_asymmetric, row...); });
}

HostKernel prepare(const L2Normalize& op, const Graph& graph, const Node& node) {
  return by_rows<int8_t, int8_t>(graph, node, 6,
                                 [&op, zero_point = graph.input(node).zero_point](auto... row) {
                                   tg_normalize_row(zero_point, op.shifts_first, row...);
                                 });
}

}  // namespace tegula::plain
