#pragma once

#include <random>

#include "support/tolerance.h"

namespace tegula::testing {

/// `cpu` gives the reference's results with every instruction set, and threads change no bit.
inline void expect_as_reference(const Graph& graph, const Buffers& inputs) {
  const Buffers expected = run(compile_for(graph, {kReference}), inputs);
  const Package package = compile_for(graph, {kCpu});
  const auto test = [&] {
    const Buffers alone = run(package, inputs);
    EXPECT_TRUE(same_results(graph, alone, expected));
    for (const int threads : {2, 5}) {
      EXPECT_TRUE(same_bytes(run(package, inputs, threads), alone)) << threads << " threads";
    }
  };
  test();
  with_other_kernels(test);
}

inline int64_t between(std::mt19937& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random() % (high - low + 1));
}

}  // namespace tegula::testing
