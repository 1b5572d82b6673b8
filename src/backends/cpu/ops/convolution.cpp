#include "backends/cpu/convolution/core.h"
#include "backends/cpu/convolution/sharing.h"
#include "backends/cpu/convolution/winograd.h"
#include "backends/cpu/ops/ops.h"

namespace tegula::cpu {
namespace {

// The kernels address a strip with 32-bit offsets.
constexpr int64_t kMaxScratchBytes = int64_t{1} << 31;

struct StripKernel {
  void operator()(const Frame& frame, Part part) const {
    auto [rows, channels] = sharing.of(part);
    while (!rows.empty() && !channels.empty()) {
      const Interval own = strips.first_strip(rows);
      core.run(strips.fill(frame.input<uint8_t>(node), own, frame.scratch[part.index]), channels,
               frame.output<uint8_t>(node) + own.begin * row_bytes);
      rows.begin = own.end;
    }
  }

  const Node& node;
  Strips strips;
  Core core;
  Sharing sharing;
  int64_t row_bytes;
};

}  // namespace

Status check(const Convolution& op, const Graph& graph, const Node& node) {
  const int64_t bytes = Layer2d(op, graph, node, kernels::best_kernels()).strips.scratch_bytes();
  if (bytes <= kMaxScratchBytes) return {};
  return fail("one strip of its padded input needs {} bytes, and the limit is {}", bytes,
              kMaxScratchBytes);
}

HostKernel prepare(const Convolution& op, const Job& job) {
  if (suits_winograd(op, job)) return winograd(op, job);
  const Layer2d layer(op, job.graph, job.node, job.set);
  const Strips& strips = layer.strips;
  const Tensor& output = job.output();
  Core core = (output.type == DType::kFloat32 ? float_core
               : layer.is_depthwise           ? depthwise_core
                                              : gemm_core)(layer, job.store);
  const Sharing sharing(strips.output_rows(), core.channels, layer.weights().bytes(),
                        job.input().bytes() + output.bytes());
  const int64_t cycles = estimate(output.elements() / output.channels(), core.cycles_per_pixel);
  return {{},
          strips.scratch_bytes(),
          StripKernel{job.node, strips, std::move(core), sharing,
                      strips.output_width() * output.channels() * size_of(output.type)},
          sharing.items(),
          cycles};
}

}  // namespace tegula::cpu
