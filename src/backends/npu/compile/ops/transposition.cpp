// A matrix product wants its batch beside the channels, where attention's heads were before the
// model moved them. So a transposition of a transposition starts from the first one's source, and
// the two often cancel. What nothing reads then is dropped.
#include <algorithm>

#include "backends/npu/compile/ops/ops.h"
#include "graph/copies.h"

namespace tegula::npu {
namespace {

// Axes of size 1 move nothing, and reshapes add and drop them.
Transposed without_unit_axes(Transposed move) {
  for (int64_t axis = std::ssize(move.source_shape) - 1; axis >= 0; --axis) {
    if (move.source_shape[axis] != 1) continue;
    move.source_shape.erase(move.source_shape.begin() + axis);
    std::erase(move.source_axes, axis);
    for (int64_t& other : move.source_axes) other -= other > axis ? 1 : 0;
  }
  return move;
}

Shape shape_after(const Transposed& move) {
  return transposition(move.source_shape, move.source_axes)->shape;
}

}  // namespace

Shaped add_transposition(Lowering& lowering, const Shaped& input, const Shape& source_axes,
                         int64_t element_bytes) {
  const StridedCopy copy = *transposition(input.shape, source_axes);
  const Transposed move =
      without_unit_axes({input.data, input.shape, source_axes, lowering.layer()});
  if (std::ranges::is_sorted(move.source_axes)) return {input.data, copy.shape};
  if (const auto found = lowering.transposed.find(input.data);
      found != lowering.transposed.end() && shape_after(found->second) == move.source_shape) {
    const Transposed earlier = found->second;
    Shape both = move.source_axes;
    for (int64_t& axis : both) axis = earlier.source_axes[axis];
    const Shaped source{earlier.source, earlier.source_shape};
    return {add_transposition(lowering, source, both, element_bytes).data, copy.shape};
  }
  const Shaped result = add_copy(lowering, copy, {input}, element_bytes);
  lowering.transposed[result.data] = move;
  return result;
}

Result<DataId> before_transposition(const Node& node, Lowering& lowering,
                                    const std::function<Result<DataId>()>& lower_rows) {
  const TensorId input = node.inputs[0];
  const DataId data = lowering.data_of(input);
  const auto found = lowering.transposed.find(data);
  if (found == lowering.transposed.end()) return lower_rows();
  const Transposed move = found->second;
  if (move.source_axes.back() != std::ssize(move.source_axes) - 1 ||
      move.source_shape.back() != lowering.graph.input(node).channels())
    return lower_rows();
  lowering.define(input, move.source);
  TG_ASSIGN(const DataId rows, lower_rows());
  lowering.define(input, data);
  lowering.set_layer(move.layer);
  return add_transposition(lowering, {rows, move.source_shape}, move.source_axes,
                           size_of(lowering.graph.output(node).type))
      .data;
}

}  // namespace tegula::npu
