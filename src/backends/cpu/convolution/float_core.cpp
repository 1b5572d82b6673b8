#include "backends/cpu/convolution/core.h"
#include "kernels/pack.h"

namespace tegula::cpu {

Core float_core(const Layer2d& layer, WeightStore& store) {
  const int64_t all_channels = layer.output().channels();
  const int64_t groups = layer.is_depthwise ? 1 : layer.op.groups;
  const int64_t channels = all_channels / groups;
  const int64_t lanes = round_up(channels, kernels::kFloatBlock);
  const int64_t group_inputs = layer.weights().channels();
  const int64_t depth = element_count(layer.weights().shape, 1);

  const auto pack = [&](const Tensor& tensor, int64_t count) {
    const auto fill = [&](float* to) {
      for (int64_t group = 0; group < groups; ++group) {
        kernels::pack_floats(tensor.data.as<float>().data() + group * channels * count, channels,
                             count, to + group * lanes * count);
      }
    };
    return store.shared<float>({tensor.data.data(), {groups, channels, count}},
                               groups * lanes * count, fill);
  };
  const std::span<const float> weights = pack(layer.weights(), depth);
  const std::span<const float> bias = pack(layer.graph.input(layer.node, 2), 1);

  const kernels::KernelSet& set = kernels::best_kernels();
  const auto run = [=, offsets = layer.run_offsets(), clamp = layer.op.clamp,
                    is_depthwise = layer.is_depthwise,
                    kernel = layer.is_depthwise ? set.float_depthwise : set.float_gemm](
                       const Strip& strip, Interval share, uint8_t* out) {
    for (int64_t group = 0; group < groups; ++group) {
      const int64_t lane = group * lanes + share.begin;
      kernel({strip.windows<float>(is_depthwise ? share.begin : group * group_inputs),
              offsets.data(), std::ssize(offsets), depth / std::ssize(offsets),
              &weights[lane * depth], &bias[lane], share.size(), clamp.low, clamp.high},
             reinterpret_cast<float*>(out) + group * channels + share.begin, all_channels);
    }
  };
  return {channels, groups * lanes * (depth + 8) / 16, run};
}

}  // namespace tegula::cpu
