#include "backends/cpu/convolution/float_weights.h"
#include "backends/cpu/convolution/strip_kernel.h"

namespace tegula::cpu {

StripKernel float_strips(const ConvolutionSite& layer, WeightStore& store) {
  const int64_t all_channels = layer.output().channels();
  const int64_t groups = layer.is_depthwise ? 1 : layer.op.groups;
  const int64_t channels = all_channels / groups;
  const int64_t lanes = round_up(channels, kernels::kFloatBlock);
  const int64_t group_inputs = layer.weights().channels();
  const int64_t depth = element_count(layer.weights().shape, 1);

  const auto pack = [&](const Tensor& tensor, int64_t count) {
    return packed_floats(tensor.data, {groups, channels, count}, store);
  };
  const bool is_narrow = !layer.is_depthwise && groups == 1 &&
                         channels <= kernels::kNarrowChannels &&
                         layer.taps_per_run() * group_inputs % kernels::kNarrowRun == 0;
  const std::span<const float> weights =
      is_narrow ? layer.weights().data.as<float>() : pack(layer.weights(), depth);
  const std::span<const float> bias = pack(layer.bias(), 1);

  const kernels::FloatKernels& set = layer.set.real;
  const auto run =
      [=, offsets = layer.run_offsets(), clamp = layer.op.clamp, is_depthwise = layer.is_depthwise,
       kernel = layer.is_depthwise ? set.depthwise
                : is_narrow        ? set.narrow_gemm
                                   : set.gemm](const Strip& strip, Interval share, uint8_t* out) {
        for (int64_t group = 0; group < groups; ++group) {
          const int64_t lane = group * lanes + share.begin;
          kernel({strip.windows<float>(is_depthwise ? share.begin : group * group_inputs),
                  offsets.data(), std::ssize(offsets), depth / std::ssize(offsets),
                  &weights[lane * depth], &bias[lane], share.size(), clamp.low, clamp.high},
                 reinterpret_cast<float*>(out) + group * channels + share.begin, all_channels);
        }
      };
  return {channels, divide_up(all_channels * (depth * (layer.is_depthwise ? 2 : 1) + 8), 16), run};
}

}  // namespace tegula::cpu
