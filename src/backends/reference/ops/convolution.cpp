#include "backends/reference/ops/ops.h"

namespace tegula::reference {
namespace {

template <typename Value, typename Weight, typename Sum>
void convolve(const Convolution& op, const Graph& graph, const Node& node, const Frame& frame) {
  const Tensor& input = graph.input(node);
  const Tensor& bias = graph.input(node, 2);
  const Tensor& output = graph.output(node);
  const Value zero = std::is_integral_v<Value> ? input.zero_point : 0;
  const Weight weight_zero = std::is_integral_v<Value> ? graph.input(node, 1).zero_point : 0;
  const int64_t depth = input.channels() / op.groups;
  const IntegerRange range = range_of(output.type, op.clamp);
  const Weight* const filter = graph.input(node, 1).data.as<Weight>().data();
  int64_t at = 0;
  Shape index(4);
  do {
    const int64_t channel = index[3];
    const int64_t group = channel / (output.channels() / op.groups);
    Sum sum = 0;
    for_each_tap(op.window, input.shape, index, [&](int64_t tap, int64_t pixel) {
      const Value* values = frame.input<Value>(node) + pixel * input.channels() + group * depth;
      const Weight* weights = filter + (channel * op.window.taps() + tap) * depth;
      for (int64_t i = 0; i < depth; ++i) sum += (values[i] - zero) * (weights[i] - weight_zero);
    });
    sum = plain::binary_result(Binary::Kind::kAdd, sum,
                               load_element<Sum>(bias.data.data(), bias.type, channel));
    if constexpr (std::is_integral_v<Value>) {
      put(frame, graph, node, at++,
          requantize(op.rounding, sum, op.multipliers[channel], output.zero_point, range));
    } else {
      put(frame, graph, node, at++, plain::clamped(sum, op.clamp));
    }
  } while (next_index(index, output.shape));
}

}  // namespace

void run(const Convolution& op, const Graph& graph, const Node& node, const Frame& frame) {
  const DType type = graph.input(node).type;
  (type == DType::kInt8    ? convolve<int8_t, int8_t, int64_t>
   : type == DType::kInt16 ? convolve<int16_t, int8_t, int64_t>
                           : convolve<float, float, float>)(op, graph, node, frame);
}

}  // namespace tegula::reference
