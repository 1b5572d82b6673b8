#pragma once

#include "emulator/trace.h"
#include "runtime/profile.h"

namespace tegula::report {

/// A value that holds from each time until the next.
using Series = std::vector<std::pair<emulator::Time, double>>;

/// A profiled request laid out in time, one partition after another. Times are in the target's
/// cycles, to which the host's measurements are converted. Owners are rows of the profile by layer.
struct Timeline {
  emulator::Time end = 0;
  std::vector<emulator::Slice> layers;  ///< Those of a row add up to its time.
  emulator::Tracks tracks;
  std::vector<emulator::VectorCycles> vector_cycles;  ///< By row.
  Series memory_tile_bytes, dram_bytes, host_bytes;   ///< Of live activations.
};

/// For a request that runs the group that many times. All its jobs share one allowance of slices.
emulator::Recording recording_for(const ShapeGroup& group, int64_t batch);

/// The profile is by layer, and is made from `samples`, of the request that made the recording.
Result<Timeline> make_timeline(const ShapeGroup& group, const NpuTarget& target,
                               const Profile& profile,
                               std::span<const std::vector<Measurement>> samples,
                               const emulator::Recording& recording);

/// Bytes per cycle that leave DRAM (`kMm2s`), the control program among them, or that enter it.
Series dram_traffic(const emulator::Tracks& tracks, isa::Direction direction);

/// As in "core (0,2)" or "shim (0,0) MM2S 1".
std::string name_of(const emulator::Track& track);

}  // namespace tegula::report
