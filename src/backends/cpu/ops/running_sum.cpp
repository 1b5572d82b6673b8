#include "backends/cpu/ops/ops.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {

// Sums are kept as doubles, so that a long axis does not drift.
HostKernel running_sum(const Graph& graph, const Composite& composite) {
  constexpr int64_t kLinesAtOnce = 64;
  const Shape& shape = graph.tensors[composite.output].shape;
  const int64_t axis = std::get<RunningSum>(composite.op).axis;
  const int64_t length = shape[axis];
  const int64_t step = element_count(shape, axis + 1);
  const kernels::Vectorised sum([=](const float* in, float* __restrict out, int64_t lines) {
    if (lines == 1) {
      double total = -0.0;  // Unlike 0, it keeps the sign of a first value of -0.
      for (int64_t at = 0; at < length * step; at += step)
        out[at] = static_cast<float>(total += in[at]);
      return;
    }
    std::array<double, kLinesAtOnce> totals;
    totals.fill(-0.0);
    for (int64_t at = 0; at < length * step; at += step) {
      for (int64_t i = 0; i < lines; ++i) out[at + i] = static_cast<float>(totals[i] += in[at + i]);
    }
  });
  const int64_t blocks = divide_up(step, kLinesAtOnce);
  const int64_t items = element_count(shape, 0, axis) * blocks;
  const auto part = [=, &composite](const Frame& frame, Part own) {
    const Interval share = own.of(items);
    for (int64_t item = share.begin; item < share.end; ++item) {
      const int64_t line = item % blocks * kLinesAtOnce;
      const int64_t first = item / blocks * length * step + line;
      sum(reinterpret_cast<const float*>(frame.tensors[composite.inputs[0]]) + first,
          reinterpret_cast<float*>(frame.tensors[composite.output]) + first,
          std::min(kLinesAtOnce, step - line));
    }
  };
  return {{}, 0, part, items, estimate(element_count(shape), step == 1 ? 3 : 1)};
}

}  // namespace tegula::cpu
