#pragma once

#include <algorithm>

#include "ethos/operation.h"

// An estimate of a stream's time. docs/ethos-u.md states the model.
namespace tegula::ethos {

/// The memories around the chip: Arm's reference system for each product.
struct System {
  double clock_mhz = 0;
  int64_t beat_bytes = 0;  ///< What a port moves at a time, and what SRAM gives in a cycle.
  double slow_bytes_per_cycle = 0;  ///< Of flash or DRAM.
  int64_t slow_latency = 0;
  /// Constants are always in the slow memory. So is the first scratch, if there is a second for
  /// SRAM.
  bool has_slow_scratch = false;

  bool is_slow(int region) const {
    return region == kConstantRegion || (has_slow_scratch && region != kFastRegion);
  }
};
System system_of(const Chip& chip);
System system_of(const Stream& stream);

struct Traffic {
  int64_t read = 0;
  int64_t written = 0;
};

/// Of an operation that runs alone.
struct Cost {
  int64_t computing = 0;  ///< Cycles of the multipliers or of the output unit, whichever are more.
  Traffic sram, slow;     ///< In bytes, of whole beats.
  int64_t sram_cycles = 0, slow_cycles = 0;
  int64_t filling = 0;  ///< Cycles before and after those, unless it overlaps the kernel before.

  int64_t busiest() const { return std::max({computing, sram_cycles, slow_cycles}); }
};
Cost cost_of(const Chip& chip, const System& system, const Operation& op);

struct TimedOperation {
  Cost cost;
  int64_t cycles =
      0;  ///< By which it lengthens the run, waiting included. A copy has none of its own.
};
std::vector<TimedOperation> time_stream(const Stream& stream);

}  // namespace tegula::ethos
