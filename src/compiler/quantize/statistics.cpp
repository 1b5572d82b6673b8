#include "compiler/quantize/statistics.h"

#include <algorithm>
#include <bit>

namespace tegula::quantize {
namespace {

constexpr int kFractionBits = 5;
constexpr int kIgnoredBits = 23 - kFractionBits;
constexpr uint32_t kBins = 1U << (32 - kIgnoredBits);
constexpr int kTrials = 40;
constexpr float kShrinkPerTrial = 0.95F;

}  // namespace

void Range::include(std::span<const float> values) {
  Range own = *this;
  bool has_nan = false;
  for (const float value : values) {
    own = {std::min(own.low, value), std::max(own.high, value)};
    has_nan |= std::isnan(value);
  }
  *this = has_nan ? Range{-INFINITY, INFINITY} : own;
}

void Statistics::add(std::span<const float> values) {
  range_.include(values);
  std::array<uint32_t*, (kBins >> kFractionBits)> rows{};
  // So many of each sample fit a counter, and are plenty.
  const size_t stride = values.size() >> 21 | 1;
  for (size_t i = 0; i < values.size(); i += stride) {
    const uint32_t bin = std::bit_cast<uint32_t>(values[i]) >> kIgnoredBits;
    uint32_t*& row = rows[bin >> kFractionBits];
    if (row == nullptr) row = histogram_[bin >> kFractionBits].data();
    ++row[bin % (1 << kFractionBits)];
  }
}

// Every range has zero exactly, so the bins that hold it are left out.
double Statistics::squared_error(Range range) const {
  const double step = range.width() / 255;
  double total = 0;
  for (const auto& [exponent, counts] : histogram_) {
    for (uint32_t fraction = 0; fraction < counts.size(); ++fraction) {
      const uint32_t bin = exponent << kFractionBits | fraction;
      if (counts[fraction] == 0 || bin % (kBins / 2) == 0) continue;
      const double value = std::clamp(std::bit_cast<float>((2 * bin + 1) << (kIgnoredBits - 1)),
                                      range_.low, range_.high);
      const double outside = std::max({range.low - value, value - range.high, 0.0});
      total += counts[fraction] * (outside * outside + step * step / 12);
    }
  }
  return total;
}

Range Statistics::least_squares_range() const {
  Range best = range_;
  double least = squared_error(best);
  for (float Range::*end : {&Range::high, &Range::low, &Range::high}) {
    Range trial = best;
    trial.*end = range_.*end;
    for (int i = 0; i < kTrials && trial.*end != 0; ++i, trial.*end *= kShrinkPerTrial) {
      if (const double error = squared_error(trial); error < least) {
        least = error;
        best = trial;
      }
    }
  }
  return best;
}

void Survey::add(std::span<const float> values, int64_t channels) {
  lows.resize(channels, INFINITY);
  highs.resize(channels, -INFINITY);
  sums.resize(channels);
  squares.resize(channels);
  for (size_t first = 0; first < values.size(); first += channels, ++rows) {
    const float* row = &values[first];
    for (int64_t i = 0; i < channels; ++i) {
      lows[i] = std::min(lows[i], row[i]);
      highs[i] = std::max(highs[i], row[i]);
    }
    for (int64_t i = 0; i < channels; ++i) {
      sums[i] += row[i];
      squares[i] += double{row[i]} * row[i];
    }
    if (const float most = *std::max_element(row, row + channels); most > kMasked)
      least_row_maximum = std::min(least_row_maximum, most);
  }
  has_nan = std::ranges::any_of(squares, [](double sum) { return std::isnan(sum); });
}

Range Survey::whole_range() const {
  Range range;
  range.include(lows);
  range.include(highs);
  return range;
}

double Survey::variance(int64_t channel) const {
  const double mean = sums[channel] / static_cast<double>(rows);
  return std::max(squares[channel] / static_cast<double>(rows) - mean * mean, 0.0);
}

}  // namespace tegula::quantize
