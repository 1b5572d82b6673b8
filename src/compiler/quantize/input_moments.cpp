#include "compiler/quantize/input_moments.h"

#include <cmath>
#include <numeric>

#include "backends/plain/lane_loops.h"

namespace tegula::quantize {

using kernels::kPanel;

InputMoments::InputMoments(int64_t depth)
    : depth_(depth),
      width_(std::min(round_up(depth, kPanel), kLongestRun)),
      sums_(depth * width_) {}

void InputMoments::add(std::span<const float> rows) {
  constexpr int64_t kAtOnce = 128;
  std::vector<float> by_columns(depth_ * kAtOnce);
  std::vector<float> panel(kAtOnce * kPanel);
  for (int64_t count = 0; !rows.empty(); rows = rows.subspan(count * depth_)) {
    count = std::min(kAtOnce, std::ssize(rows) / depth_);
    count_ += count;
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t k = 0; k < depth_; ++k) by_columns[k * count + i] = rows[i * depth_ + k];
    }
    for (int64_t first = 0; first < depth_; first += kPanel) {
      for (int64_t i = 0; i < count; ++i) {
        std::copy_n(&rows[i * depth_ + first], std::min(kPanel, depth_ - first),
                    &panel[i * kPanel]);
      }
      const int64_t end = std::min(depth_, round_down(first, kLongestRun) + kLongestRun);
      kernels::best_kernels().attention->product(
          {&by_columns[first * count], count, panel.data(), false, end - first, count, kPanel,
           &sums_[first * width_ + first % kLongestRun], width_, true});
    }
  }
}

float InputMoments::sum(int64_t a, int64_t b) const {
  return sums_[std::max(a, b) * width_ + std::min(a, b) % kLongestRun];
}

// The strongest inputs are rounded first, while there are many left to make up for them (Frantar
// and others, "GPTQ", 2022). The shares come from Cholesky's factors of the moments in reverse.
InputMoments::Feedback InputMoments::feedback(Interval run) const {
  const int64_t size = run.size();
  Feedback result{std::vector<int64_t>(size), std::vector<float>(size * size),
                  std::vector<float>(size)};
  std::iota(result.order.begin(), result.order.end(), run.begin);
  std::ranges::stable_sort(result.order, std::greater(), [&](int64_t i) { return sum(i, i); });
  // A few inputs are often thousands of times the others, so the floor follows the median. The
  // fewer rows there are, the less their correlations are trusted.
  const double floor = std::max<double>(sum(result.order[size / 2], result.order[size / 2]),
                                        1e-6 * sum(result.order[0], result.order[0]) + 1e-30);
  const double doubt = 0.01 + static_cast<double>(size) / static_cast<double>(count_);
  const kernels::Vectorised dot([](const double* a, const double* b, int64_t count) {
    return plain::in_lanes(
        count, 0.0, [=](int64_t i) { return a[i] * b[i]; }, std::plus());
  });
  const auto column = [&](int64_t i) { return result.order[size - 1 - i]; };
  std::vector<double> factors(size * size);
  // A few rows at a time, so that each earlier one is fetched once for them all.
  constexpr int64_t kAtOnce = 16;
  for (int64_t first = 0; first < size; first += kAtOnce) {
    const int64_t end = std::min(first + kAtOnce, size);
    for (int64_t j = 0; j < end; ++j) {
      double* const earlier = &factors[j * size];
      for (int64_t i = std::max(first, j); i < end; ++i) {
        const double moment = sum(column(i), column(j));
        const double rest = moment - dot(&factors[i * size], earlier, j);
        const double damping = doubt * (moment + floor) / 2;
        factors[i * size + j] =
            i == j ? std::sqrt(std::max(rest + damping, damping)) : rest / earlier[j];
        if (i > j)
          result.shares[(size - 1 - j) * size + size - 1 - i] =
              static_cast<float>(factors[i * size + j] / earlier[j]);
      }
      result.costs[size - 1 - j] = static_cast<float>(earlier[j] * earlier[j] / floor);
    }
  }
  return result;
}

}  // namespace tegula::quantize
