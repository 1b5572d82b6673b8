#include "export/table_functions.h"

#include <algorithm>

#include "backends/plain/arithmetic.h"
#include "base/elements.h"
#include "graph/quantization.h"

namespace tegula::exporting {

Steps::Steps(DType input, const Tensor& table) : first(range_of(input).low) {
  for (int64_t i = 0; i < table.elements(); ++i)
    results.push_back(load_element<int32_t>(table.data.data(), table.type, i));
  low = std::ranges::min(results);
  high = std::ranges::max(results);
}

Tensor in_order_of_values(const Tensor& input, Tensor table) {
  table.shape = {table.elements()};
  if (range_of(input.type).low == 0) return table;
  std::vector<uint8_t> bytes(table.data.span().begin(), table.data.span().end());
  std::rotate(bytes.begin(), bytes.begin() + std::ssize(bytes) / 2, bytes.end());
  table.data = Bytes(std::move(bytes));
  return table;
}

bool is_proportional(const Tensor& table, int32_t first, float gain) {
  for (int32_t i = 0; i < table.elements(); ++i) {
    if (load_element<double>(table.data.data(), table.type, i) !=
        gain * static_cast<float>(first + i))
      return false;
  }
  return true;
}

std::pair<int64_t, int64_t> distance_between(std::span<const int32_t> a,
                                             std::span<const int32_t> b) {
  int64_t largest = 0;
  int64_t count = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    largest = std::max(largest, std::abs(int64_t{a[i]} - b[i]));
    count += a[i] != b[i] ? 1 : 0;
  }
  return {largest, count};
}

std::optional<Line> line_through(const Steps& steps) {
  const std::vector<int32_t>& results = steps.results;
  const bool rises = results.back() > results.front();
  const int32_t low = steps.low;
  const int32_t high = steps.high;
  if (low == high ||
      !(rises ? std::ranges::is_sorted(results) : std::ranges::is_sorted(results, std::greater())))
    return std::nullopt;
  const int64_t stride = results.size() > 256 ? 31 : 1;
  // The offsets at which a line of that slope rounds to every result. Past its ends it is held.
  const auto offsets = [&](double slope) {
    std::pair<double, double> range{-INFINITY, INFINITY};
    for (int64_t i = 0; i < std::ssize(results); i += stride) {
      const double own = results[i] - slope * static_cast<double>(steps.first + i);
      if (results[i] > low) range.first = std::max(range.first, own - 0.5);
      if (results[i] < high) range.second = std::min(range.second, own + 0.5);
    }
    return range;
  };
  const auto room = [&](double slope) {
    const auto [begin, end] = offsets(slope);
    return end - begin;
  };
  // The room is concave in the slope, so a ternary search finds the most.
  double flat = 0;
  double steep = rises ? high - low : low - high;
  for (int round = 0; round < 64; ++round) {
    const double third = (steep - flat) / 3;
    if (room(flat + third) < room(steep - third)) {
      flat += third;
    } else {
      steep -= third;
    }
  }
  if (room(flat) < -0.5) return std::nullopt;
  const auto [begin, end] = offsets(flat);
  return Line{flat, (begin + end) / 2};
}

std::vector<Function> candidates_for(const Steps& steps, const Tensor& input,
                                     const Tensor& output) {
  using enum Unary::Kind;
  std::vector<Function> all;
  if (input.scale > 0 && output.scale > 0) {
    for (const Unary::Kind kind : {kIdentity, kLogistic, kTanh, kHardSwish, kSwish, kGelu,
                                   kGeluByTanh, kElu, kAbs, kRsqrt, kExp, kLog})
      all.push_back({kind});
    // The table shows a slope only roughly, so the usual ones are tried first.
    const double x = double{input.scale} * (steps.first - input.zero_point);
    const double y = double{output.scale} * (steps.results[0] - output.zero_point);
    for (const float leak : {0.01F, 0.02F, 0.05F, 0.1F, 0.125F, 0.15F, 0.2F, 0.25F, 0.3F, 0.5F}) {
      if (std::abs(leak * x - y) < 2 * output.scale ||
          steps.results[0] == range_of(output.type).low)
        all.push_back({.leak = leak});
    }
  }
  // A few of the results rule out most functions, far more quickly than all of them.
  const int32_t stride = static_cast<int32_t>(steps.results.size() / 64) + 1;
  std::erase_if(all, [&](const Function& function) {
    const std::vector<int32_t> some = rounded_results(function, steps, input, output, stride);
    double total = 0;
    for (size_t i = 0; i < some.size(); ++i) total += std::abs(some[i] - steps.results[i * stride]);
    return total > 64 * std::max(2.0, (steps.high - steps.low) / 64.0);
  });
  if (const std::optional<Line> line = line_through(steps)) all.push_back({.line = line});
  return all;
}

std::vector<int32_t> rounded_results(const Function& function, const Steps& steps,
                                     const Tensor& input, const Tensor& output, int32_t stride) {
  std::vector<int32_t> results;
  for (int32_t value = steps.first; value - steps.first < std::ssize(steps.results);
       value += stride) {
    const float x = input.scale * static_cast<float>(value - input.zero_point);
    const float y =
        function.leak && x < 0 ? x * *function.leak : plain::unary_result(function.kind, x);
    const double stored = function.line
                              ? std::round(function.line->slope * value + function.line->offset)
                              : double{std::nearbyint(y / output.scale)} + output.zero_point;
    // Outside the function's domain, any result will do.
    results.push_back(std::isnan(stored) ? steps.results[value - steps.first]
                                         : static_cast<int32_t>(
                                               std::clamp<double>(stored, steps.low, steps.high)));
  }
  return results;
}

std::optional<Function> function_behind(const Steps& steps, const Tensor& input,
                                        const Tensor& output) {
  std::optional<Function> best;
  int64_t fewest = std::ssize(steps.results) / 16;
  for (const Function& function : candidates_for(steps, input, output)) {
    const auto [largest, count] =
        distance_between(steps.results, rounded_results(function, steps, input, output));
    // A line has two free parameters, and so would often beat the true function by a little.
    if (largest > 1 || count >= fewest || (best && function.line)) continue;
    best = function;
    fewest = count;
    if (count == 0) break;
  }
  return best;
}

}  // namespace tegula::exporting
