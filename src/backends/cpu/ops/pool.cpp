#include "backends/cpu/ops/ops.h"
#include "backends/plain/arithmetic.h"
#include "graph/quantization.h"
#include "kernels/window.h"

namespace tegula::cpu {
namespace {

Interval covered(const WindowAxis& axis, int64_t output, int64_t input_size) {
  return Interval{axis.position(output), axis.position(output) + axis.size}.within({0, input_size});
}

template <typename T>
HostKernel pooling(const Pool& op, const Graph& graph, const Node& node, kernels::Running<T> low,
                   kernels::Running<T> high) {
  using Running = kernels::Running<T>;
  const Shape& in = graph.input(node).shape;
  const Shape& out = graph.output(node).shape;
  const int64_t channels = in[3];
  const int64_t cycles = element_count(out) * std::min(op.window.taps(), in[1] * in[2]) / 2;
  const auto run = [=, &op, &node, &in, &out](const Frame& frame) {
    share_out(frame, element_count(out, 0, 3), cycles, [&](int worker, Interval pixels) {
      auto* values = reinterpret_cast<Running*>(frame.scratch[worker]);
      const bool is_max = op.kind == Pool::Kind::kMax;
      for (int64_t pixel = pixels.begin; pixel < pixels.end; ++pixel) {
        const int64_t row = pixel / out[2];
        const Interval y = covered(op.window.y, row % out[1], in[1]);
        const Interval x = covered(op.window.x, pixel % out[2], in[2]);
        const int64_t corner = (row / out[1] * in[1] + y.begin) * in[2] + x.begin;
        std::fill_n(values, channels, is_max ? plain::identity_of<Running>(Reduce::Kind::kMax) : 0);
        (is_max ? kernels::accumulate_max<T>
                : kernels::accumulate_sum<T>)(frame.input<T>(node) + corner * channels,
                                              {y.size(), x.size(), in[2] * channels, channels},
                                              channels, values);
        const auto count = static_cast<int32_t>(is_max ? 1 : y.size() * x.size());
        kernels::finish_pool(values, channels, count, op.kind == Pool::Kind::kAverageTiesUp, low,
                             high, frame.output<T>(node) + pixel * channels);
      }
    });
  };
  return {run, channels * 4};
}

}  // namespace

HostKernel prepare(const Pool& op, const Graph& graph, const Node& node) {
  const DType type = graph.input(node).type;
  if (type == DType::kFloat32) return pooling<float>(op, graph, node, op.clamp.low, op.clamp.high);
  const IntegerRange range = range_of(type, op.clamp);
  return (type == DType::kInt8 ? pooling<int8_t> : pooling<int16_t>)(op, graph, node, range.low,
                                                                     range.high);
}

}  // namespace tegula::cpu
