#pragma once

#include <span>
#include <vector>

#include "base/arithmetic.h"

namespace tegula::quantize {

/// The sums of products of each pair of a matrix's inputs. A very deep matrix has them only within
/// *runs* of its columns.
class InputMoments {
 public:
  static constexpr int64_t kLongestRun = 2048;

  /// A run's columns in the order in which to round them, and how their errors should be passed on.
  struct Feedback {
    std::vector<int64_t> order;
    /// [k][j], for j before k: the share of the error of column `order[j]` that `order[k]` takes
    /// on.
    std::vector<float> shares;
    /// By k: what the square of an error that is not passed on adds to that of the result.
    std::vector<float> costs;
  };

  explicit InputMoments(int64_t depth);

  void add(std::span<const float> rows);
  bool empty() const { return count_ == 0; }
  Feedback feedback(Interval run) const;

 private:
  float sum(int64_t a, int64_t b) const;

  int64_t depth_;
  int64_t width_;  // Of a run, in whole panels.
  int64_t count_ = 0;
  std::vector<float> sums_;  // [column][width], up to the column's own panel.
};

}  // namespace tegula::quantize
