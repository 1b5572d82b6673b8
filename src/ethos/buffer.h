#pragma once

#include "ethos/operation.h"

// How a kernel works through its blocks, and what that takes of the on-chip buffer.
namespace tegula::ethos {

/// The input channels that it takes at a time. That much of one block is a job.
int64_t job_depth(const Operation& op);

Volume block_counts(const Operation& op);
/// The outputs of that block.
Box block_at(const Operation& op, int64_t index);
/// What of the input, or of the second, those outputs need.
Box inputs_for(const Operation& op, const Map& input, const Box& outputs);

/// Both are held twice, so that one copy fills while the other is in use.
struct Banks {
  int64_t input = 0;
  int64_t sums = 0;
};
Banks banks_for(const Chip& chip, const Operation& op);

/// Inputs from the bottom, and sums from the top. Nothing if the block does not fit.
std::optional<BufferLayout> usual_layout(const Chip& chip, const Operation& op);

}  // namespace tegula::ethos
