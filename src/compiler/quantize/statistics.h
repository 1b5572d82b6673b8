#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace tegula::quantize {

/// The real numbers that 256 steps are to cover. It always holds 0.
struct Range {
  float low = 0;
  float high = 0;

  float width() const { return high - low; }
  bool is_finite() const { return std::isfinite(width()); }
  void include(std::span<const float> values);
};

/// What calibration has seen of one float tensor. It takes all samples twice.
class Statistics {
 public:
  void add_first(std::span<const float> values, int64_t channels);
  void add_again(std::span<const float> values);

  Range whole_range() const { return range_; }
  /// Leaves out rare large values where finer steps for the rest more than make up for it.
  Range least_squares_range() const;
  double mean(int64_t channel) const {
    return rows_ == 0 ? 0 : sums_[channel] / static_cast<double>(rows_);
  }

 private:
  double squared_error(Range range) const;

  Range range_;
  std::vector<double> sums_;
  int64_t rows_ = 0;
  std::vector<double> histogram_;  // Of all but zeros, which every range has exactly.
};

}  // namespace tegula::quantize
