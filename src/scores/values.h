#pragma once

#include "graph/graph.h"

// A tensor here is a model's output, with its values as data.
namespace tegula::scores {

/// Its elements as real numbers, where it is quantized. The tensor must outlive it.
class RealValues {
 public:
  explicit RealValues(const Tensor& tensor) : tensor_(&tensor), bytes_(tensor.data.span()) {}

  int64_t size() const { return tensor_->elements(); }
  double operator[](int64_t index) const;
  std::vector<double> part(int64_t first, int64_t count, int64_t step = 1) const;
  std::vector<double> all() const { return part(0, size()); }

 private:
  const Tensor* tensor_;
  ByteSpan bytes_;
};

struct Ranked {
  int64_t index = 0;
  double score = 0;
};

inline constexpr size_t kTopClasses = 5;

/// Up to `count` of the highest, with no NaN. Of equal ones the first wins, as in `numpy.argmax`.
std::vector<Ranked> highest_of(std::span<const double> scores, size_t count);

/// A model with one score for two classes gives a probability, or else a logit. This is the score
/// that divides the classes, where all lie from `low` to `high`.
inline double dividing_score(double low, double high) { return low >= 0 && high <= 1 ? 0.5 : 0; }

}  // namespace tegula::scores
