#pragma once

#include "graph/graph.h"

namespace tegula::quantize {

/// It has the float graph's tensors under their ids, and new ones after them.
struct QuantizedGraph {
  /// What the table says of a layer.
  struct Remark {
    std::string type = "float32";
    std::string reason;
  };

  Graph graph;
  /// For each tensor of the float graph, the one that the new graph computes in its place.
  std::vector<TensorId> counterparts;
  std::vector<Remark> remarks;  ///< By layer of the float graph.
};

/// The stored value nearest to a real number, for a tensor of int8 or int16.
inline int32_t steps_of(float real, const Tensor& like) {
  const float most = like.type == DType::kInt8 ? INT8_MAX : INT16_MAX;
  const float steps = std::nearbyint(real / like.scale) + static_cast<float>(like.zero_point);
  return static_cast<int32_t>(steps > -most - 1 ? std::min(steps, most) : -most - 1);
}

inline float real_of(int32_t stored, const Tensor& like) {
  return like.scale * static_cast<float>(stored - like.zero_point);
}

}  // namespace tegula::quantize
