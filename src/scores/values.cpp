#include "scores/values.h"

#include <algorithm>
#include <cmath>

#include "base/elements.h"

namespace tegula::scores {

double RealValues::operator[](int64_t index) const {
  const double stored = load_number(bytes_.data(), tensor_->type, index);
  if (tensor_->scale <= 0 || is_floating(tensor_->type)) return stored;
  return (stored - tensor_->zero_point) * tensor_->scale;
}

std::vector<double> RealValues::part(int64_t first, int64_t count, int64_t step) const {
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = (*this)[first + i * step];
  return values;
}

std::vector<Ranked> highest_of(std::span<const double> scores, size_t count) {
  std::vector<Ranked> best;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (std::isnan(scores[i]) || (best.size() == count && scores[i] <= best.back().score)) continue;
    best.insert(std::ranges::upper_bound(best, scores[i], std::greater(), &Ranked::score),
                {i, scores[i]});
    if (best.size() > count) best.pop_back();
  }
  return best;
}

}  // namespace tegula::scores
