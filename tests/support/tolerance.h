#pragma once

#include <algorithm>
#include <cmath>

#include "support/harness.h"

namespace tegula::testing {

inline std::vector<float> floats_in(const Buffer& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

/// NaN and the infinities match only themselves.
inline bool is_near(float got, float wanted, double tolerance) {
  if (!std::isfinite(wanted)) return std::isnan(wanted) ? std::isnan(got) : got == wanted;
  return std::abs(double{got} - wanted) <= tolerance;
}

/// 1e-3 of the range of the finite values, beside the rounding of the floats themselves.
inline double tolerance_for(std::vector<float> wanted) {
  std::erase_if(wanted, [](float value) { return !std::isfinite(value); });
  if (wanted.empty()) return 0;
  const auto [low, high] = std::ranges::minmax(wanted);
  const double largest = std::max(std::abs(low), std::abs(high));
  return 1e-3 * (high > low ? double{high} - low : largest) + 1e-6 * (1 + largest);
}

/// Among edge values, a huge one would hide every error in the others.
enum class Tolerance : uint8_t { kOfRange, kOfEachValue };

/// Integer outputs are the same bytes. Float ones are within the tolerance.
inline ::testing::AssertionResult same_results(const Graph& graph, const Buffers& actual,
                                               const Buffers& expected,
                                               Tolerance kind = Tolerance::kOfRange) {
  if (actual.size() != expected.size()) return same_bytes(actual, expected);
  for (size_t output = 0; output < expected.size(); ++output) {
    if (graph.tensors[graph.outputs[output]].type != DType::kFloat32 ||
        actual[output].size() != expected[output].size()) {
      if (auto same = same_bytes({actual[output]}, {expected[output]}); !same) {
        return same << " (of output " << output << ")";
      }
      continue;
    }
    const std::vector<float> got = floats_in(actual[output]);
    const std::vector<float> wanted = floats_in(expected[output]);
    const double of_range = tolerance_for(wanted);
    for (size_t i = 0; i < wanted.size(); ++i) {
      const double of_value = 1e-4 * (0.1 + std::abs(wanted[i]));
      if (is_near(got[i], wanted[i], kind == Tolerance::kOfRange ? of_range : of_value)) continue;
      return ::testing::AssertionFailure() << "element " << i << " of output " << output << " is "
                                           << got[i] << ", not " << wanted[i];
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace tegula::testing
