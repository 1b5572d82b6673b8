#pragma once

#include "import/loops.h"
#include "import/movement.h"

namespace tegula::tflite {

/// Calls `step` on the [batch, features] of each time step, and gives the results in the input's
/// layout. It reads and changes `states`. An input of rank 2 is a single time step.
template <typename Step>
importing::Value over_time(const importing::Value& input, bool is_time_major,
                           const std::vector<importing::Value*>& states, const Step& step) {
  using importing::Round;
  if (input.rank() == 2) return step(input);
  input.expect_rank(3);
  const auto swapped = [&](const importing::Value& all) {
    return is_time_major ? all : transpose(all, {1, 0, 2});
  };
  const auto with_states = [&](const importing::Value& slice) {
    Round round{.slices = {slice}};
    for (const importing::Value* state : states) round.carried.push_back(*state);
    return round;
  };
  const auto take_states = [&](const Round& round) {
    for (size_t i = 0; i < states.size(); ++i) *states[i] = round.carried[i];
    return round.slices[0];
  };
  return swapped(take_states(repeat(with_states(swapped(input)), [&](const Round& given) {
    return with_states(step(take_states(given)));
  })));
}

}  // namespace tegula::tflite
