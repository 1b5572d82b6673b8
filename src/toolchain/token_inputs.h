#pragma once

#include "graph/graph.h"

namespace tegula::toolchain {

/// Where a run of a transformer stands.
struct TokenRun {
  int64_t batch = 1;
  int64_t past = 0;
  int64_t count = 1;
};

/// The shape and value that an input with one of the usual names has when nothing is padded: a mask
/// of ones, the positions, or token types of 0.
std::optional<Tensor> usual_input(const Tensor& declared, TokenRun run);

}  // namespace tegula::toolchain
