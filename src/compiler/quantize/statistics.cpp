#include "compiler/quantize/statistics.h"

#include <algorithm>

namespace tegula::quantize {
namespace {

constexpr int kBins = 1024;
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

void Statistics::add_first(std::span<const float> values, int64_t channels) {
  range_.include(values);
  sums_.resize(channels);
  for (size_t first = 0; first < values.size(); first += channels, ++rows_) {
    for (int64_t channel = 0; channel < channels; ++channel)
      sums_[channel] += values[first + channel];
  }
}

void Statistics::add_again(std::span<const float> values) {
  if (!std::isnormal(kBins / range_.width())) return;
  histogram_.resize(kBins);
  const float bins_per_unit = kBins / range_.width();
  for (const float value : values) {
    const float bin = (value - range_.low) * bins_per_unit;
    histogram_[bin > 0 ? static_cast<int>(std::min<float>(bin, kBins - 1)) : 0] +=
        value != 0 ? 1 : 0;
  }
}

double Statistics::squared_error(Range range) const {
  const double step = range.width() / 255;
  double total = 0;
  for (size_t bin = 0; bin < histogram_.size(); ++bin) {
    const double value = range_.low + (static_cast<double>(bin) + 0.5) * range_.width() / kBins;
    const double outside = std::max({range.low - value, value - range.high, 0.0});
    total += histogram_[bin] * (outside * outside + step * step / 12);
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

}  // namespace tegula::quantize
