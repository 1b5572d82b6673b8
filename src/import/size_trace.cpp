#include "import/size_trace.h"

#include <algorithm>

namespace tegula::importing {
namespace {

bool may_be_sizes(const Value& value) {
  return value.is_constant() && value.elements() <= 2 * static_cast<int64_t>(kMaxRank);
}

// A lone operand is compared with 0, as a cast to bool does.
std::vector<double> signs_of_differences(std::span<const Value> operands) {
  const std::vector<double> left = numbers_of(operands[0]);
  const std::vector<double> right =
      operands.size() > 1 ? numbers_of(operands[1]) : std::vector{0.0};
  std::vector<double> signs(std::max(left.size(), right.size()));
  for (size_t i = 0; i < signs.size(); ++i) {
    const double a = left[i % left.size()];
    const double b = right[i % right.size()];
    signs[i] = static_cast<int>(a > b) - static_cast<int>(a < b);
  }
  return signs;
}

}  // namespace

void SizeTrace::add(std::string name, Shape shape, const Value& result,
                    const std::function<std::vector<Value>()>& operands) {
  TracedResult& traced =
      results.emplace_back(TracedResult{std::move(name), std::move(shape), result.is_constant()});
  if (!may_be_sizes(result)) return;
  traced.values = numbers_of(result);
  if (result.type != DType::kBool) return;
  const std::vector<Value> compared = operands();
  if (!compared.empty() && std::ranges::all_of(compared, may_be_sizes)) {
    const std::vector<double> signs = signs_of_differences(compared);
    traced.values.insert(traced.values.end(), signs.begin(), signs.end());
  }
}

}  // namespace tegula::importing
