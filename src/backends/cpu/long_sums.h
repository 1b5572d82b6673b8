#pragma once

#include "embedded/float_rules.h"

namespace tegula::cpu {

/// The `tg_float_sum` of each of some neighbouring channels, for more than `TG_SHORT_SUM` values.
/// The channels move in step, so that the loops over them are vectorised.
class LongSums {
 public:
  static constexpr int64_t kMostChannels = 256;

  explicit LongSums(int64_t channels) : channels_(channels) {}

  /// Takes in `count` pixels that start `step` values apart.
  void add(const float* pixel, int64_t count, int64_t step);

  void write(float divisor, float* out) const;

 private:
  int64_t channels_;
  int64_t left_in_run_ = TG_SUM_RUN;
  float totals_[kMostChannels] = {};
  float excesses_[kMostChannels] = {};
  float runs_[kMostChannels] = {};
};

}  // namespace tegula::cpu
