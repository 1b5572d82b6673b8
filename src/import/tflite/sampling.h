#pragma once

#include <algorithm>

#include "graph/primitives.h"

// Where TensorFlow Lite's windows and resizes read their inputs.
namespace tegula::tflite {

/// With the padding that is called SAME. A bad stride is left for shape inference to refuse.
inline WindowAxis padded_to_same(WindowAxis axis, int64_t input) {
  if (axis.stride <= 0) return axis;
  const int64_t total = std::max<int64_t>(axis.span(divide_up(input, axis.stride)) - input, 0);
  axis.before = total / 2;
  axis.after = total - axis.before;
  return axis;
}

/// How the outputs along one axis of a resize map to its inputs.
struct Mapping {
  int64_t inputs = 1;
  int64_t outputs = 1;
  bool aligns_corners = false;
  bool centres_pixels = false;

  int64_t trim() const { return aligns_corners && outputs > 1 ? 1 : 0; }
  float step() const {
    return static_cast<float>(inputs - trim()) / static_cast<float>(outputs - trim());
  }
  int32_t inside(int64_t index) const {
    return static_cast<int32_t>(std::clamp<int64_t>(index, 0, inputs - 1));
  }

  Resize::Sample float_sample(int64_t output) const {
    const auto index = static_cast<float>(output);
    const float at = centres_pixels ? (index + 0.5F) * step() - 0.5F : index * step();
    const int32_t first = inside(static_cast<int64_t>(std::floor(at)));
    return {first, inside(static_cast<int64_t>(std::ceil(at))), at - static_cast<float>(first)};
  }

  Resize::Sample fixed_sample(int64_t output) const {
    const int64_t fixed_step =
        (1024 * (inputs - trim()) + (outputs - trim()) / 2) / (outputs - trim());
    const int64_t at = output * fixed_step + (centres_pixels ? fixed_step / 2 - 512 : 0);
    const int32_t first = inside(at / 1024);
    const int32_t second = inside((at + 1023) / 1024);
    return {first, second, first == second ? 0 : static_cast<float>(at - int64_t{1024} * first)};
  }

  std::vector<Resize::Sample> samples(Resize::Arithmetic arithmetic) const {
    std::vector<Resize::Sample> all;
    for (int64_t i = 0; i < outputs; ++i)
      all.push_back(arithmetic == Resize::Arithmetic::kFixed ? fixed_sample(i) : float_sample(i));
    return all;
  }

  int64_t nearest(int64_t output) const {
    const float at = (static_cast<float>(output) + (centres_pixels ? 0.5F : 0)) * step();
    return inside(static_cast<int64_t>(aligns_corners ? std::round(at) : std::floor(at)));
  }
};

}  // namespace tegula::tflite
