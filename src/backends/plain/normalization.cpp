#include "backends/plain/arithmetic.h"
#include "backends/plain/lane_loops.h"
#include "backends/plain/ops.h"
#include "kernels/vectorised.h"

namespace tegula::plain {

HostKernel normalization(Normalization op, const Graph& graph, std::span<const TensorId> inputs,
                         TensorId output) {
  const auto parameter = [&](size_t i) {
    return i < inputs.size() ? graph.tensors[inputs[i]].data.as<float>().data() : nullptr;
  };
  const int64_t count = graph.tensors[inputs[1]].elements();
  const int64_t rows = graph.tensors[output].elements() / count;
  const kernels::Vectorised normalize([count, op, scale = parameter(1), bias = parameter(2)](
                                          const float* row, float* __restrict out) {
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
    TG_ROLLED for (int64_t i = 0; i < count; ++i) {
      const float scaled = (row[i] - mean) * inverse * scale[i];
      out[i] = bias != nullptr ? scaled + bias[i] : scaled;
    }
  });
  const auto run = [=, from = inputs[0]](const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    for (int64_t at = share.begin * count; at < share.end * count; at += count)
      normalize(reinterpret_cast<const float*>(frame.tensors[from]) + at,
                reinterpret_cast<float*>(frame.tensors[output]) + at);
  };
  return shared_kernel(rows, rows * (count / 2 + 60), run);
}

HostKernel prepare(const NormalizeRows& op, const Graph& graph, const Node& node) {
  return normalization(op.how, graph, node.inputs, node.outputs[0]);
}

}  // namespace tegula::plain
