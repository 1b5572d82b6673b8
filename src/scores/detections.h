#pragma once

#include <array>

#include "scores/values.h"

namespace tegula::scores {

struct Found {
  int64_t index = 0;  ///< Of its class.
  double score = 0;
  std::array<double, 4> box{};  ///< In the model's own order and units.
};

/// What a detector has found, the surest first, or nothing if the outputs are not a detector's.
/// `classes` is how many labels there are.
std::optional<std::vector<Found>> detections_in(std::span<const Tensor> outputs, int64_t classes);

}  // namespace tegula::scores
