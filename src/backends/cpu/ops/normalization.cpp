#include "backends/cpu/lane_loops.h"
#include "backends/cpu/ops/ops.h"
#include "backends/plain/arithmetic.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {

HostKernel normalization(const Graph& graph, const Composite& composite) {
  const auto parameter = [&](size_t i) {
    return i < composite.inputs.size() ? graph.tensors[composite.inputs[i]].data.as<float>().data()
                                       : nullptr;
  };
  const int64_t count = graph.tensors[composite.inputs[1]].elements();
  const int64_t rows = graph.tensors[composite.output].elements() / count;
  const kernels::Vectorised normalize(
      [count, op = std::get<Normalization>(composite.op), scale = parameter(1),
       bias = parameter(2)](const float* row, float* __restrict out) {
        // Pieces are added in doubles, so that a long sum stays accurate.
        const auto mean_of = [&](auto term) {
          constexpr int64_t kPiece = 2048;
          double total = 0;
          for (int64_t at = 0; at < count; at += kPiece)
            total += in_lanes(
                std::min(kPiece, count - at), 0.0F, [&](int64_t i) { return term(row[at + i]); },
                std::plus());
          return static_cast<float>(total) / static_cast<float>(count);
        };
        const float mean = op.subtracts_mean ? mean_of([](float x) { return x; }) : 0;
        const float inverse =
            1 / std::sqrt(mean_of([=](float x) { return (x - mean) * (x - mean); }) + op.epsilon);
        for (int64_t i = 0; i < count; ++i) {
          const float scaled = (row[i] - mean) * inverse * scale[i];
          out[i] = bias != nullptr ? scaled + bias[i] : scaled;
        }
      });
  const auto run = [=, from = composite.inputs[0], to = composite.output](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    for (int64_t at = share.begin * count; at < share.end * count; at += count)
      normalize(reinterpret_cast<const float*>(frame.tensors[from]) + at,
                reinterpret_cast<float*>(frame.tensors[to]) + at);
  };
  return shared_kernel(rows, estimate(rows, count / 2 + 60), run);
}

}  // namespace tegula::cpu
