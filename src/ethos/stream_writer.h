#pragma once

#include "ethos/operation.h"

namespace tegula::ethos {

/// A payload for Arm's driver. Each operation gets its buffer layout, waits and block dependency
/// here, by the rules of Arm's compiler, which chips are known to run. Each block must fit the
/// on-chip buffer.
std::vector<uint32_t> write_stream(const Chip& chip, std::vector<Operation> operations);

}  // namespace tegula::ethos
