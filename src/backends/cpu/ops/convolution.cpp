#include "backends/cpu/convolution/direct_depthwise.h"
#include "backends/cpu/convolution/one_output.h"
#include "backends/cpu/convolution/regions.h"
#include "backends/cpu/convolution/sharing.h"
#include "backends/cpu/convolution/strip_kernel.h"
#include "backends/cpu/convolution/winograd.h"
#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"

namespace tegula::cpu {
namespace {

// The kernels address a strip with 32-bit offsets.
constexpr int64_t kMaxScratchBytes = int64_t{1} << 31;
// Past both of these, a strip is nearly all padding that no window reads.
constexpr int64_t kModestScratchBytes = int64_t{1} << 28;
constexpr int64_t kMostScratchPerTensorByte = 64;

RowWork in_strips(const ConvolutionSite& layer, WeightStore& store) {
  const Strips& strips = layer.strips;
  const Tensor& output = layer.output();
  const StripKernel kernel = (output.type == DType::kFloat32 ? float_strips
                              : layer.is_depthwise           ? depthwise_strips
                                                             : gemm_strips)(layer, store);
  const int64_t row_bytes = strips.output_width() * output.channels() * size_of(output.type);
  const auto run = [strips, compute = kernel.run, row_bytes](InputRows input, Interval rows,
                                                             Interval channels, uint8_t* out,
                                                             uint8_t* scratch) {
    while (!rows.empty()) {
      const Interval own = strips.first_strip(rows);
      compute(strips.fill(input, own, scratch), channels, out);
      out += own.size() * row_bytes;
      rows.begin = own.end;
    }
  };
  return {strips.output_rows(),    strips.output_width(),  kernel.channels,
          kernel.cycles_per_pixel, strips.scratch_bytes(), run};
}

}  // namespace

Status check(const Convolution& op, const Graph& graph, const Node& node) {
  const int64_t bytes =
      ConvolutionSite(op, graph, node, kernels::best_kernels()).strips.scratch_bytes();
  const int64_t tensor_bytes =
      graph.input(node).bytes() + graph.input(node, 1).bytes() + graph.output(node).bytes();
  const int64_t limit =
      std::clamp(kMostScratchPerTensorByte * tensor_bytes, kModestScratchBytes, kMaxScratchBytes);
  if (bytes <= limit) return {};
  return fail("one strip of its padded input needs {} bytes, and the limit is {}", bytes, limit);
}

HostKernel prepare(const Convolution& op, const Site& site) {
  if (suits_winograd(op, site.graph, site.node)) return winograd(op, site);
  if (suits_regions(op, site.graph, site.node)) return by_regions(op, site);
  if (pads_against_non_finite_weights(site.graph, site.node)) return output_by_output(op, site);
  const ConvolutionSite layer(op, site.graph, site.node, site.set);
  const auto work = std::make_shared<const RowWork>(
      (suits_direct_depthwise(layer) ? direct_depthwise : in_strips)(layer, site.store));
  const Tensor& output = site.output();
  const Sharing sharing(work->rows, work->channels, layer.weights().bytes(),
                        site.input().bytes() + output.bytes());
  const auto part = [work, sharing, from = site.node.inputs[0], to = site.node.outputs[0],
                     row_bytes = work->width * output.channels() * size_of(output.type)](
                        const Frame& frame, Part own) {
    const auto [rows, channels] = sharing.of(own);
    if (channels.empty()) return;
    work->run({frame, from}, rows, channels, frame.tensors[to] + rows.begin * row_bytes,
              frame.scratch[own.index]);
  };
  // To its strips, each pixel of a pointwise layer is a row.
  const auto whole_rows = [work, scale = output.shape[2] / work->width](
                              InputRows input, Interval rows, uint8_t* out, uint8_t* scratch) {
    work->run(input, rows.scaled(scale), {0, work->channels}, out, scratch);
  };
  const int64_t cycles = estimate(output.elements() / output.channels(), work->cycles_per_pixel);
  return {{}, work->scratch_bytes, part, sharing.items(), cycles, whole_rows};
}

}  // namespace tegula::cpu
