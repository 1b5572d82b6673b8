#include "backends/cpu/convolution/one_output.h"

#include <numeric>

#include "backends/plain/arithmetic.h"

namespace tegula::cpu {

float one_output(const Graph& graph, const Node& convolution, const float* input, OutputPlace at) {
  const auto& op = std::get<Convolution>(convolution.op);
  const Shape& in = graph.input(convolution).shape;
  const int64_t depth = in[3] / op.groups;
  const int64_t group = at.channel / (graph.output(convolution).channels() / op.groups);
  const float* weights =
      graph.input(convolution, 1).data.as<float>().data() + at.channel * op.window.taps() * depth;
  float sum = 0;
  for (int64_t tap = 0; tap < op.window.taps(); ++tap) {
    const int64_t y = op.window.y.position(at.y, tap / op.window.x.size);
    const int64_t x = op.window.x.position(at.x, tap % op.window.x.size);
    if (y < 0 || y >= in[1] || x < 0 || x >= in[2]) continue;
    const float* values = input + ((at.image * in[1] + y) * in[2] + x) * in[3] + group * depth;
    // Nothing changes a NaN, and a map that is full of them would otherwise take long.
    if (std::isnan(sum) || std::isnan(values[0])) return NAN;
    sum = std::inner_product(values, values + depth, weights + tap * depth, sum);
  }
  return sum + graph.input(convolution, 2).data.as<float>()[at.channel];
}

HostKernel output_by_output(const Convolution& op, const Site& site) {
  site.input(1).data.data();  // Decodes the weights now, so that no run allocates.
  const auto run = [&op, &graph = site.graph, &node = site.node, &out = site.output().shape](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    for (int64_t i = share.begin; i < share.end; ++i) {
      const int64_t pixel = i / out[3];
      const OutputPlace at{pixel / out[2] / out[1], pixel / out[2] % out[1], pixel % out[2],
                           i % out[3]};
      frame.output<float>(node)[i] =
          plain::clamped(one_output(graph, node, frame.input<float>(node), at), op.clamp);
    }
  };
  const int64_t count = site.output().elements();
  return shared_kernel(count, estimate(count, element_count(site.input(1).shape, 1)), run);
}

}  // namespace tegula::cpu
