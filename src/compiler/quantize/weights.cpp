#include "compiler/quantize/weights.h"

#include <algorithm>

namespace tegula::quantize {

Int8Filter quantize_filter(const Graph& graph, const Node& convolution, float input_scale,
                           const Statistics& input) {
  constexpr double kLargestBias = 1 << 29;
  Int8Filter filter{graph.input(convolution, 1), graph.input(convolution, 2)};
  const std::span weights = filter.weights.data.as<float>();
  const std::span biases = filter.bias.data.as<float>();
  const size_t count = weights.size() / biases.size();
  const size_t depth = filter.weights.channels();
  const size_t per_group = biases.size() / std::get<Convolution>(convolution.op).groups;
  std::vector<int8_t> steps;
  std::vector<int32_t> bias_steps;
  steps.reserve(weights.size());
  for (size_t channel = 0; channel < biases.size(); ++channel) {
    const std::span own = weights.subspan(channel * count, count);
    Range range;
    range.include(own);
    // Weights that are nearly zero take coarser steps, so that their bias still fits.
    const double scale =
        std::max({std::max(-range.low, range.high) / 127.0,
                  std::abs(biases[channel]) / (kLargestBias * input_scale), 1e-30});
    double bias = biases[channel];
    for (size_t i = 0; i < count; ++i) {
      steps.push_back(static_cast<int8_t>(std::lrint(own[i] / scale)));
      bias -= (steps.back() * scale - own[i]) *
              input.mean(static_cast<int64_t>(channel / per_group * depth + i % depth));
    }
    const double sum_scale = filter.sum_scales.emplace_back(scale * input_scale);
    bias_steps.push_back(static_cast<int32_t>(
        std::lrint(std::clamp(bias / sum_scale, -2 * kLargestBias, 2 * kLargestBias))));
  }
  filter.weights.type = DType::kInt8;
  filter.weights.data = Bytes(std::move(steps));
  filter.bias.type = DType::kInt32;
  filter.bias.data = Bytes(std::move(bias_steps));
  return filter;
}

}  // namespace tegula::quantize
