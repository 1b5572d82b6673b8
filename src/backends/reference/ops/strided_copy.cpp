#include <optional>
#include <utility>

#include "backends/reference/ops/ops.h"

namespace tegula::reference {
namespace {

// Importers transpose and broadcast whole constants here, so positions are worked out per line.
std::optional<size_t> axis_of_lines(const Shape& size) {
  constexpr int64_t kShortestLine = 8;
  for (size_t axis = size.size(); axis-- > 0;) {
    if (size[axis] >= kShortestLine) return axis;
  }
  return std::nullopt;
}

}  // namespace

void run(const StridedCopy& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Tensor& output = graph.output(node);
  const int64_t width = size_of(output.type);
  const Shape target_strides = strides_of(output.shape);
  int8_t* const to = frame.output(node);
  const int64_t filled = op.fill ? output.elements() : 0;
  for (int64_t at = 0; at < filled; ++at) std::memcpy(to + at * width, &*op.fill, width);
  for (size_t i = 0; i < op.boxes.size(); ++i) {
    const StridedCopy::Box& box = op.boxes[i];
    const int8_t* const from = frame.input(node, i);
    const Shape source_strides = strides_of(graph.input(node, i).shape);
    Shape lines = box.size;
    int64_t length = 1;
    int64_t source_step = 0;
    int64_t target_step = 0;
    if (const std::optional<size_t> axis = axis_of_lines(lines)) {
      length = std::exchange(lines[*axis], 1);
      source_step = box.source_step[*axis] * source_strides[op.source_axes[*axis]];
      target_step = target_strides[*axis];
    }
    Shape index(lines.size());
    do {
      int64_t source = 0;
      int64_t target = 0;
      for (size_t axis = 0; axis < index.size(); ++axis) {
        source += (box.source_start[axis] + index[axis] * box.source_step[axis]) *
                  source_strides[op.source_axes[axis]];
        target += (box.target_start[axis] + index[axis]) * target_strides[axis];
      }
      for (int64_t k = 0; k < length; ++k) {
        std::memcpy(to + (target + k * target_step) * width,
                    from + (source + k * source_step) * width, width);
      }
    } while (next_index(index, lines));
  }
}

}  // namespace tegula::reference
