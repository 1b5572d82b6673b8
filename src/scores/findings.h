#pragma once

#include <cmath>

#include "scores/detections.h"

namespace tegula::scores {

/// In real numbers.
struct OutputSummary {
  std::string name;
  DType type = DType::kFloat32;
  Shape shape;
  double low = INFINITY;
  double high = -INFINITY;
  double mean = 0;
  int64_t argmax = 0;
  std::vector<Ranked> top;          ///< Where it has a value for each label,
  std::vector<Ranked> best_by_row;  ///< or is a batch of such rows.
};

/// All that a report says of one run. It is small, so that those of many runs can be kept.
struct Findings {
  std::vector<OutputSummary> outputs;
  std::optional<std::vector<Found>> detections;
};

/// `classes` is how many labels there are, or 0.
Findings findings_in(std::span<const Tensor> outputs, int64_t classes);

/// How many classes the output has, if it is one row of scores or a batch of them.
std::optional<int64_t> classes_in(const Tensor& output);

}  // namespace tegula::scores
