#include "backends/cpu/convolution/strip_kernel.h"

#include "backends/cpu/convolution/epilogue.h"
#include "base/elements.h"
#include "graph/quantization.h"

namespace tegula::cpu {
namespace {

// Below this, an input's usual values are near its least, as after a ReLU.
constexpr int32_t kRectifiedZeroPoint = -64;

// Fewer products per pixel than this do not repay splitting its window, and twice as many do not
// repay summing it too.
constexpr int64_t kLeastSplitProducts = 1024;

bool kernels_have_epilogue(const Convolution& op, const Graph& graph, const Node& node) {
  if (graph.input(node).type != DType::kInt8 || graph.output(node).type != DType::kInt8) {
    return false;
  }
  const Tensor& bias = graph.input(node, 2);
  double largest = 0;
  for (int64_t i = 0; op.rounding == Rounding::kFloat32 && i < bias.elements(); ++i) {
    largest = std::max(largest, std::abs(load_element<double>(bias.data.data(), bias.type, i)));
  }
  return kernels_round(op.rounding, op.multipliers, element_count(graph.input(node, 1).shape, 1),
                       largest);
}

bool gives_its_sums(const ConvolutionSite& layer) {
  return layer.output().type == DType::kInt32 && layer.output().zero_point == 0 &&
         layer.op.clamp.low == -INFINITY && layer.op.clamp.high == INFINITY && keeps_sums(layer.op);
}

StripFormat format_of(const ConvolutionSite& layer) {
  using kernels::Unsigned;
  const Tensor& weights = layer.weights();
  const int64_t channels = layer.output().channels();
  const int64_t repeats = layer.is_depthwise ? channels / layer.op.groups : 1;
  if (layer.input().type == DType::kFloat32) {
    return {.layout = StripLayout::kFloats,
            .repeats = repeats,
            .reads_past = layer.is_depthwise && channels % kernels::kFloatBlock != 0,
            .weight_bytes = weights.bytes()};
  }
  if (layer.is_depthwise) return {.layout = StripLayout::kRowPairs, .repeats = repeats};
  const bool saturates = layer.set.integer.byte_product == kernels::ByteProduct::kSaturating;
  Unsigned side = layer.set.integer.unsigned_side();
  if (saturates)
    side = layer.input().zero_point >= kRectifiedZeroPoint ? Unsigned::kWeights : Unsigned::kInput;
  const bool sums_windows = side == Unsigned::kWeights || weights.zero_point != 0;
  const bool suits_splitting = weights.channels() % 4 == 0 &&
                               weights.elements() >= (sums_windows ? 2 : 1) * kLeastSplitProducts;
  const bool has_kernel =
      layer.set.integer.byte_product != kernels::ByteProduct::kNone &&
      (layer.has_kernel_epilogue || (layer.gives_sums && layer.input().type == DType::kInt8));
  if (!has_kernel || (saturates && !suits_splitting)) return {StripLayout::kInt16};
  return {StripLayout::kInt8Quads, side};
}

}  // namespace

ConvolutionSite::ConvolutionSite(const Convolution& own, const Graph& whole, const Node& at,
                                 const kernels::KernelSet& kernels)
    : op(own),
      graph(whole),
      node(at),
      set(kernels),
      is_depthwise(op.groups > 1 && op.groups == input().channels()),
      has_kernel_epilogue(kernels_have_epilogue(op, graph, node)),
      gives_sums(gives_its_sums(*this)),
      strips(op.window, input(), output(), format_of(*this), set.integer) {}

std::vector<int32_t> ConvolutionSite::run_offsets() const {
  const auto& [y, x] = op.window;
  std::vector<int32_t> offsets;
  for (int64_t tap = 0; tap < op.window.taps(); tap += taps_per_run()) {
    offsets.push_back(
        static_cast<int32_t>(strips.offset(tap / x.size * y.dilation, tap % x.size * x.dilation)));
  }
  return offsets;
}

}  // namespace tegula::cpu
