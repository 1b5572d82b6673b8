#pragma once

#include "backends/npu/compile/residency.h"

// For each family of operations, `check` says whether an operation can run on the layout when all
// memory is free. `schedule` then writes its waves and returns an estimate of their cycles.
namespace tegula::npu {

inline Status check_waves(int64_t waves) {
  if (waves <= kMostWaves) return {};
  return fail("it needs {} waves or more, and the limit is {}", waves, kMostWaves);
}

Status check(const WindowOp& op, const ArrayLayout& layout);
Status check(const RowOp& op, const ArrayLayout& layout);
Status check(const TiledOp& op, const ArrayLayout& layout);

Result<double> schedule(const WindowOp& op, const Operation& operation, WaveWriter& writer,
                        Residency& residency);
Result<double> schedule(const RowOp& op, const Operation& operation, WaveWriter& writer,
                        Residency& residency);
Result<double> schedule(const TiledOp& op, const Operation& operation, WaveWriter& writer,
                        Residency& residency);

/// The first few of some operations, run as one.
struct Fused {
  size_t operations = 0;
  double cycles = 0;
};

// These write nothing, and return nothing, where the first operations do not fuse or gain by it.
Result<std::optional<Fused>> schedule_bottleneck(std::span<const Operation> operations,
                                                 WaveWriter& writer, Residency& residency);
Result<std::optional<Fused>> schedule_with_combination(std::span<const Operation> operations,
                                                       WaveWriter& writer, Residency& residency);

/// For a copy that joins or picks channels, and the window operation that alone reads the result.
Result<std::optional<Fused>> schedule_with_gathering(std::span<const Operation> operations,
                                                     WaveWriter& writer, Residency& residency);

bool starts_bottleneck(std::span<const Operation> operations, const Residency& residency);

/// The second operation, if it combines the first's output with another value and nothing else
/// reads that output.
std::optional<Combination> combination_after(std::span<const Operation> operations,
                                             const Residency& residency);

}  // namespace tegula::npu
