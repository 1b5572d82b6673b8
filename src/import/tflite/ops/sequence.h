#pragma once

#include "import/movement.h"

namespace tegula::tflite {

/// Calls `step` on the [batch, features] of each time step, and gives the results in the input's
/// layout. An input of rank 2 is a single time step.
template <typename Step>
importing::Value unroll(const importing::Value& input, bool is_time_major, const Step& step) {
  if (input.rank() == 2) return step(input);
  input.expect_rank(3);
  const int64_t axis = is_time_major ? 0 : 1;
  std::vector<importing::Value> results;
  for (int64_t time = 0; time < input.shape[axis]; ++time) {
    results.push_back(step(without_axis(take(input, axis, {time, 1}), axis)));
  }
  return stack(results, axis);
}

}  // namespace tegula::tflite
