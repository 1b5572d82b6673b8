#pragma once

#include "backends/npu_backend.h"
#include "ethos/chip.h"

namespace tegula::ethos {

const Backend& run_half();

struct Target {
  const Chip* chip = nullptr;
  std::optional<int64_t> arena_limit;
};

/// Its text is the chip's name, and then any limit after a space.
Result<Target> parse_target(std::string_view text);
NpuTarget as_npu_target(const Target& target);
inline Target target_in(const NpuTarget& target) { return parse_target(target.text).value(); }

}  // namespace tegula::ethos
