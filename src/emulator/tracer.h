#pragma once

#include "emulator/liveness.h"

namespace tegula::emulator {

/// Watches one job, and changes nothing in it. Its memory does not grow with the job's length.
class Tracer {
 public:
  Tracer(const Target& target, size_t instructions, size_t most_slices);

  void issued(const Slice& slice) { add({}, slice); }
  void computed(Tile core, const Slice& slice) { add({Track::Kind::kCore, {core}}, slice); }
  void count_vector_cycles(Owner owner, int operation, Time cycles) {
    trace_.vector_cycles[owner][operation] += cycles;
  }

  /// `region` is that of a shim's descriptor.
  void moved(isa::ChannelId channel, const Slice& slice, const Memory& memory, const Access& access,
             uint32_t region);

  Trace build(Time end) &&;

 private:
  void add(const Track& track, const Slice& slice);

  const Target& target_;
  size_t most_slices_;
  Coarseness coarseness_;
  Trace trace_;
  Liveness memory_tiles_, dram_;
};

}  // namespace tegula::emulator
