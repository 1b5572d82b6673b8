#include "compiler/quantize/weights.h"

#include "compiler/quantize/statistics.h"

namespace tegula::quantize {

RoundedWeights round_weights(const Tensor& weights, std::span<const float> bias,
                             const WeightFormat& format, const Correlations* correlations,
                             int64_t groups) {
  constexpr float kLargestBias = 1 << 29;
  const Bytes floats = weights.data.decoded();
  const std::span values = floats.as<float>();
  const int64_t rows = weights.shape[0];
  const int64_t depth = weights.elements() / rows;
  const int64_t block = std::min(format.block, depth);
  const int64_t blocks = divide_up(depth, block);
  const auto most = static_cast<float>(format.most);

  RoundedWeights result{.corrections = std::vector<float>(rows)};
  for (int64_t row = 0; row < rows; ++row) {
    const float least =
        bias.empty() ? 0 : std::abs(bias[row]) / (kLargestBias * format.least_input_scale);
    for (int64_t first = 0; first < depth; first += block) {
      Range range;
      range.include(values.subspan(row * depth + first, std::min(block, depth - first)));
      result.scales.push_back(std::max(range.magnitude() / most, least));
    }
  }
  // A scale so small that no multiplier holds it would be lost on the way to a file.
  const float least_scale = std::max(std::ranges::max(result.scales) * 0x1p-16F, 1e-20F);
  for (float& scale : result.scales) scale = std::max(scale, least_scale);

  std::vector<int8_t> steps(values.size());
  double squared_error = 0;
  double squared_size = 0;
  const int64_t run = correlations != nullptr ? correlations->block() : depth;
  std::vector<float> carried(run);
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t first = 0; first < depth; first += run) {
      const int64_t size = std::min(run, depth - first);
      const std::vector<float> shares =
          correlations != nullptr ? correlations->feedback(group, first) : std::vector<float>();
      for (int64_t row = group * rows / groups; row < (group + 1) * rows / groups; ++row) {
        std::ranges::fill(carried, 0);
        double excess = 0;
        for (int64_t j = 0; j < size; ++j) {
          const int64_t place = correlations != nullptr ? correlations->order()[first + j] : j;
          const float weight = values[row * depth + place];
          const float scale = result.scales[row * blocks + place / block];
          const float step = std::clamp(std::nearbyint((weight + carried[j]) / scale), -most, most);
          const float error = weight - step * scale;
          steps[row * depth + place] = static_cast<int8_t>(step);
          squared_error += double{error} * error;
          squared_size += double{weight} * weight;
          if (correlations == nullptr) continue;
          excess += error * correlations->mean(group, first + j);
          for (int64_t k = j + 1; k < size; ++k) carried[k] += error * shares[j * size + k];
        }
        result.corrections[row] += static_cast<float>(excess);
      }
    }
  }
  result.steps = Bytes(std::move(steps));
  result.error = squared_size > 0 ? std::sqrt(squared_error / squared_size) : 0;
  return result;
}

}  // namespace tegula::quantize
