#include "backends/cpu/convolution/core.h"
#include "backends/cpu/ops/ops.h"

namespace tegula::cpu {
namespace {

// The kernels address a strip with 32-bit offsets.
constexpr int64_t kMaxScratchBytes = int64_t{1} << 31;

// Channels are shared between workers in multiples of what one tile computes.
constexpr int64_t kChannelGrain = 16;

bool is_depthwise(const Convolution& op, const Tensor& input) {
  return op.groups > 1 && op.groups == input.channels();
}

Strips strips_for(const Convolution& op, const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  return {op.window, input, output, is_depthwise(op, input) ? output.channels() / op.groups : 1};
}

struct StripKernel {
  // Workers share rows, so that each mostly reads what it wrote itself. With few rows they share
  // channels instead.
  void operator()(const Frame& frame) const {
    const int64_t rows = strips.output_rows();
    const int64_t cycles = rows * strips.output_width() * core.cycles_per_pixel;
    const int64_t grains = divide_up(core.channels, kChannelGrain);
    const Interval channels{0, core.channels};
    if (rows >= std::min<int64_t>(grains, int64_t{3} * frame.workers.count())) {
      share_out(frame, rows, cycles,
                [&](int worker, Interval share) { run(frame, worker, share, channels); });
    } else {
      share_out(frame, grains, cycles, [&](int worker, Interval share) {
        run(frame, worker, {0, rows}, share.scaled(kChannelGrain).within(channels));
      });
    }
  }

  void run(const Frame& frame, int worker, Interval rows, Interval channels) const {
    while (!rows.empty()) {
      const Interval own = strips.first_strip(rows);
      core.run(strips.fill(frame.input<uint8_t>(node), own, frame.scratch[worker]), channels,
               frame.output<uint8_t>(node) + own.begin * row_bytes);
      rows.begin = own.end;
    }
  }

  const Node& node;
  Strips strips;
  Core core;
  int64_t row_bytes;
};

}  // namespace

Status check(const Convolution& op, const Graph& graph, const Node& node) {
  const int64_t bytes = strips_for(op, graph, node).scratch_bytes();
  if (bytes <= kMaxScratchBytes) return {};
  return fail("one strip of its padded input needs {} bytes, and the limit is {}", bytes,
              kMaxScratchBytes);
}

HostKernel prepare(const Convolution& op, const Graph& graph, const Node& node,
                   WeightStore& store) {
  const Strips strips = strips_for(op, graph, node);
  const Tensor& output = graph.output(node);
  const Layer2d layer{op, graph, node, strips, is_depthwise(op, graph.input(node))};
  return {StripKernel{node, strips,
                      (output.type == DType::kFloat32 ? float_core : integer_core)(layer, store),
                      strips.output_width() * output.channels() * size_of(output.type)},
          strips.scratch_bytes()};
}

}  // namespace tegula::cpu
