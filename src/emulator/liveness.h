#pragma once

#include "emulator/trace.h"

namespace tegula::emulator {

/// Works out from the accesses alone how full some memories are. A word is live from when it is
/// written until it is last read.
class Liveness {
 public:
  /// `kShared` words may be written by the host before the job and read by it afterwards.
  /// `kPrivate` words are used only by the job.
  enum class Kind { kPrivate, kShared };

  explicit Liveness(size_t most_steps) : changes_(most_steps + most_steps % 2) {}

  void note(const Memory& memory, const Access& access, Kind kind, Time now);
  Occupancy build(Time end) &&;

 private:
  void change(Time time, int64_t bytes);

  std::map<const Memory*, std::vector<float>> live_until_;  // By word.
  Time step_ = 1;
  std::vector<int64_t> changes_;  // By step.
};

}  // namespace tegula::emulator
