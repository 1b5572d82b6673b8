#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

// What calibration sees of one float tensor.
namespace tegula::quantize {

/// The real numbers that a tensor's steps are to cover. It always holds 0.
struct Range {
  float low = 0;
  float high = 0;

  float width() const { return high - low; }
  float magnitude() const { return std::max(-low, high); }
  bool is_finite() const { return std::isfinite(width()); }
  void include(std::span<const float> values);
};

/// For choosing its steps.
class Statistics {
 public:
  void add(std::span<const float> values);
  /// For a constant, which is never cut.
  void add_range(std::span<const float> values) { range_.include(values); }

  Range whole_range() const { return range_; }
  /// Leaves out rare large values where finer steps for the rest more than make up for it.
  Range least_squares_range() const;

 private:
  double squared_error(Range range) const;

  Range range_;
  // By a value's sign and exponent, and then by the first bits of its fraction. So it needs no
  // range beforehand.
  std::map<uint32_t, std::array<uint32_t, 32>> histogram_;
};

/// For reshaping the float model before that. A row is the tensor's last axis.
struct Survey {
  /// Below this, a score has been masked.
  static constexpr float kMasked = -1000;

  void add(std::span<const float> values, int64_t channels);

  Range whole_range() const;
  double variance(int64_t channel) const;

  int64_t rows = 0;
  bool has_nan = false;
  float least_row_maximum = INFINITY;  ///< Of the rows that are not masked whole.
  // By channel.
  std::vector<float> lows, highs;
  std::vector<double> sums, squares;
};

}  // namespace tegula::quantize
