#include "backends/cpu/long_sums.h"

#include <algorithm>

namespace tegula::cpu {
namespace {

// Adds to the runs of `kWidth` channels at a time, which stay in registers, and then of fewer.
template <int64_t kWidth>
void add_to_runs(const float* pixels, int64_t count, int64_t step, int64_t channels, float* runs) {
  for (; channels >= kWidth; channels -= kWidth, pixels += kWidth, runs += kWidth) {
    float own[kWidth];
    std::copy_n(runs, kWidth, own);
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t c = 0; c < kWidth; ++c) own[c] += pixels[i * step + c];
    }
    std::copy_n(own, kWidth, runs);
  }
  if constexpr (kWidth > 1) add_to_runs<kWidth / 4>(pixels, count, step, channels, runs);
}

}  // namespace

void LongSums::add(const float* pixel, int64_t count, int64_t step) {
  while (count > 0) {
    const int64_t taken = std::min(count, left_in_run_);
    add_to_runs<16>(pixel, taken, step, channels_, runs_);
    left_in_run_ -= taken;
    if (left_in_run_ == 0) {
      for (int64_t c = 0; c < channels_; ++c) tg_carry_run(&totals_[c], &excesses_[c], runs_[c]);
      std::fill_n(runs_, channels_, 0);
      left_in_run_ = TG_SUM_RUN;
    }
    count -= taken;
    if (count > 0) pixel += taken * step;
  }
}

void LongSums::write(float divisor, float* out) const {
  for (int64_t c = 0; c < channels_; ++c) {
    out[c] = tg_end_sum({totals_[c], excesses_[c], runs_[c], 0}) / divisor;
  }
}

}  // namespace tegula::cpu
