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

/// Integer outputs are the same bytes. Float ones are within 1e-3 of the expected range, beside the
/// rounding of the floats themselves.
inline ::testing::AssertionResult same_results(const Graph& graph, const Buffers& actual,
                                               const Buffers& expected) {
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
    const auto [low, high] = std::ranges::minmax(wanted);
    const float largest = std::max(std::abs(low), std::abs(high));
    const float tolerance = 1e-3F * (high > low ? high - low : largest) + 1e-6F * (1 + largest);
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (std::abs(got[i] - wanted[i]) <= tolerance) continue;
      return ::testing::AssertionFailure() << "element " << i << " of output " << output << " is "
                                           << got[i] << ", not " << wanted[i];
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace tegula::testing
