#include "backends/kernel_constants.h"
#include "backends/npu/compile/ops/ops.h"

namespace tegula::npu {

Result<DataId> lower(const Pool& op, const Node& node, Lowering& lowering) {
  using enum WindowOp::Kind;
  const Tensor& output = lowering.graph.output(node);
  const bool is_max = op.kind == Pool::Kind::kMax;
  const int64_t pixels = element_count(lowering.graph.input(node).shape, 1, 3);
  if (!is_max)
    TG_TRY(check_totals(128.0 * static_cast<double>(std::min(op.window.taps(), pixels))));
  const WindowOp::Kind average = op.kind == Pool::Kind::kAverage ? kAverage : kAverageTiesUp;
  const WindowOp window{.kind = is_max ? kMax : average,
                        .window = op.window,
                        .padding_value = is_max ? -128 : 0,
                        .range = output_range(output, op.clamp)};
  return add_window(lowering, with_maps(window, lowering.graph.input(node).shape, output.shape),
                    lowering.data_of(node.inputs[0]));
}

}  // namespace tegula::npu
