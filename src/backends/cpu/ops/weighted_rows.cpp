#include "backends/cpu/ops/ops.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {

HostKernel weighted_rows(const Graph& graph, const Composite& composite) {
  const Shape& rows = graph.tensors[composite.inputs[0]].shape;
  const Shape& chosen = graph.tensors[composite.inputs[1]].shape;
  const kernels::Vectorised sum([last = static_cast<uint64_t>(rows[1] - 1), width = rows[2],
                                 taps = chosen[2]](const float* table, const uint64_t* indices,
                                                   const float* weights, float* __restrict out,
                                                   int64_t count) {
    for (; count > 0; --count, indices += taps, weights += taps, out += width) {
      const auto block = [&](int64_t first, auto lanes) {
        constexpr int64_t kLanes = lanes;
        std::array<float, kLanes> sums{};
        for (int64_t tap = 0; tap < taps; ++tap) {
          const float* row = table + std::min(indices[tap], last) * width + first;
#pragma GCC unroll 1
          for (int64_t i = 0; i < kLanes; ++i) sums[i] += row[i] * weights[tap];
        }
        std::ranges::copy(sums, out + first);
      };
      int64_t first = 0;
      for (; first + 16 <= width; first += 16) block(first, std::integral_constant<int64_t, 16>());
      for (; first + 4 <= width; first += 4) block(first, std::integral_constant<int64_t, 4>());
      for (; first < width; ++first) block(first, std::integral_constant<int64_t, 1>());
    }
  });
  const int64_t items = chosen[0] * chosen[1];
  const auto part = [=, &composite, &rows, &chosen](const Frame& frame, Part own) {
    const auto floats = [&](TensorId id) { return reinterpret_cast<float*>(frame.tensors[id]); };
    const auto* indices = reinterpret_cast<const uint64_t*>(frame.tensors[composite.inputs[1]]);
    const auto is_outside = [length = static_cast<uint64_t>(rows[1])](uint64_t i) {
      return i >= length;
    };
    if (own.index == 0 && std::any_of(indices, indices + items * chosen[2], is_outside))
      frame.fault = "an index is out of range";
    const Interval share = own.of(items);
    for (int64_t batch = share.begin / chosen[1]; batch * chosen[1] < share.end; ++batch) {
      const Interval sums = share.within(Interval{batch, batch + 1}.scaled(chosen[1]));
      sum(floats(composite.inputs[0]) + batch * rows[1] * rows[2], indices + sums.begin * chosen[2],
          floats(composite.inputs[2]) + sums.begin * chosen[2],
          floats(composite.output) + sums.begin * rows[2], sums.size());
    }
  };
  return {{}, 0, part, items, estimate(items * chosen[2], 2 + rows[2] / 8)};
}

}  // namespace tegula::cpu
