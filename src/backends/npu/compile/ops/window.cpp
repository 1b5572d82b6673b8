#include "backends/npu/compile/ops/ops.h"

namespace tegula::npu {

WindowOp with_maps(WindowOp op, const Shape& in, const Shape& out) {
  op.images = in[0];
  op.input = {in[1], in[2], in[3] * op.element_bytes};
  op.output = {out[1], out[2], out[3] * op.element_bytes};
  const auto covers = [](const WindowAxis& axis, int64_t size) {
    return axis.size == size && axis.span() == size && axis.before == 0 && axis.after == 0;
  };
  if (op.window.is_pointwise()) {
    op.input.height = op.output.height = element_count(in, 0, 3);
    op.images = op.input.width = op.output.width = 1;
  } else if (covers(op.window.y, in[1]) && covers(op.window.x, in[2])) {
    op.input = {op.window.taps(), 1, op.input.channels};
    op.window = {{.size = op.input.height}, {}};
  } else if (in[1] == 1 && out[1] == 1 && op.window.y.size == 1) {
    std::swap(op.input.height, op.input.width);
    std::swap(op.output.height, op.output.width);
    std::swap(op.window.y, op.window.x);
  }
  return op;
}

DataId add_window(Lowering& lowering, const WindowOp& op, DataId input,
                  std::optional<DataId> parameters) {
  const int64_t bytes = op.images * op.output.height * op.output.width * op.output.channels;
  return lowering.add({op, {{input, op.input.channels}}, bytes, op.output.channels, parameters});
}

Status check_totals(double largest_sum) {
  if (largest_sum <= INT32_MAX) return {};
  return fail("its sums can reach {:.0f}, past the 32 bits that the cores keep", largest_sum);
}

Status check_sums(Rounding rounding, double largest_sum) {
  return rounding == Rounding::kTwice ? Status() : check_totals(largest_sum);
}

}  // namespace tegula::npu
