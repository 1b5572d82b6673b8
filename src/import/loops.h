#pragma once

#include "import/assembler.h"

namespace tegula::importing {

/// What one round takes or gives. For a whole loop, the slices are stacked along a first axis.
struct Round {
  std::vector<Value> carried;
  std::vector<Value> slices;
};

/// `number` is an int64 that counts from 0.
using LoopBody = std::function<Round(const Value& number, const Round& given)>;

/// Lowers the body once, as a loop of the graph. Gives nothing, and leaves it to the caller to
/// unroll, if the loop is short, or if its rounds differ in more than their values.
std::optional<Round> as_loop(Assembler* assembler, int64_t rounds, const Round& first,
                             const LoopBody& body);

/// The same for a loop over at least one tensor's slices, which is unrolled where it must be.
Round repeat(const Round& first, const std::function<Round(const Round&)>& body);

}  // namespace tegula::importing
