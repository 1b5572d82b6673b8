#include "backends/plain/ops.h"
#include "kernels/vectorised.h"

namespace tegula::plain {

HostKernel prepare(const Rotate& /*op*/, const Graph& graph, const Node& node) {
  const Shape& shape = graph.input(node).shape;
  const Shape& angles = graph.input(node, 1).shape;
  const int64_t half = shape.back() / 2;
  const kernels::Vectorised turn(
      [half](const float* x, const float* cosines, const float* sines, float* __restrict out) {
        TG_ROLLED for (int64_t i = 0; i < half; ++i) out[i] =
            x[i] * cosines[i] - x[half + i] * sines[i];
        TG_ROLLED for (int64_t i = half; i < 2 * half; ++i) out[i] =
            x[i] * cosines[i] + x[i - half] * sines[i];
      });
  const auto run = [=, &node, &shape, &angles](const Frame& frame, uint8_t* /*scratch*/,
                                               Interval share) {
    for (int64_t row = share.begin; row < share.end; ++row) {
      int64_t at = 0;
      int64_t step = 2 * half;
      int64_t rest = row;
      for (size_t axis = shape.size() - 1; axis-- > 0 && rest > 0; rest /= shape[axis]) {
        if (angles[axis] > 1) at += rest % shape[axis] * step;
        step *= angles[axis];
      }
      turn(frame.input<float>(node) + row * 2 * half, frame.input<float>(node, 1) + at,
           frame.input<float>(node, 2) + at, frame.output<float>(node) + row * 2 * half);
    }
  };
  const int64_t rows = element_count(shape) / shape.back();
  return shared_kernel(rows, rows * (half / 2 + 20), run);
}

}  // namespace tegula::plain
