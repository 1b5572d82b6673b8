#pragma once

#include "ethos/operation.h"

namespace tegula::ethos {

inline constexpr int32_t kPaddingWeight = -1;

/// How many weights one core takes for a convolution, padding included.
int64_t weight_count(const Chip& chip, const Operation& op, int64_t core);

/// Those weights in the order of their stream, each as an index into [output, y, x, input]. A
/// depthwise one has one input.
std::vector<int32_t> weight_order(const Chip& chip, const Operation& op, int64_t core);

}  // namespace tegula::ethos
