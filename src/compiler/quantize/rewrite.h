#pragma once

#include <algorithm>

#include "compiler/quantize/choices.h"

namespace tegula::quantize {

/// It has the float graph's tensors under their ids, and int8 ones after them.
struct Int8Graph {
  Graph graph;
  /// For each tensor of the float graph, the one that the new graph computes in its place.
  std::vector<TensorId> counterparts;
};

Int8Graph rewrite(const Graph& graph, const Choices& choices,
                  std::span<const Statistics> statistics);

inline int8_t steps_of(float real, const Tensor& like) {
  const float steps = std::nearbyint(real / like.scale) + static_cast<float>(like.zero_point);
  return static_cast<int8_t>(steps > -128 ? std::min(steps, 127.0F) : -128);
}

}  // namespace tegula::quantize
