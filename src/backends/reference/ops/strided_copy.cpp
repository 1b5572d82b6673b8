#include "backends/reference/ops/ops.h"

namespace tegula::reference {

void run(const StridedCopy& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Tensor& output = graph.output(node);
  const int64_t width = size_of(output.type);
  const Shape target_strides = strides_of(output.shape);
  for (int64_t at = 0; op.fill && at < output.elements(); ++at) {
    std::memcpy(frame.output(node) + at * width, &*op.fill, width);
  }
  for (size_t i = 0; i < op.boxes.size(); ++i) {
    const StridedCopy::Box& box = op.boxes[i];
    const Shape source_strides = strides_of(graph.input(node, i).shape);
    Shape index(box.size.size());
    do {
      int64_t source = 0;
      int64_t target = 0;
      for (size_t axis = 0; axis < index.size(); ++axis) {
        source += (box.source_start[axis] + index[axis] * box.source_step[axis]) *
                  source_strides[op.source_axes[axis]];
        target += (box.target_start[axis] + index[axis]) * target_strides[axis];
      }
      std::memcpy(frame.output(node) + target * width, frame.input(node, i) + source * width,
                  width);
    } while (next_index(index, box.size));
  }
}

}  // namespace tegula::reference
