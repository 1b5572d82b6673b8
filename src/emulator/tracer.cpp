#include "emulator/tracer.h"

#include <algorithm>

#include "embedded/npu_registers.h"

namespace tegula::emulator {
namespace {

constexpr size_t kSlicesPerMemoryStep = 16;

}  // namespace

Tracer::Tracer(const Target& target, size_t instructions, size_t most_slices)
    : target_(target),
      most_slices_(most_slices),
      trace_{.vector_cycles = std::vector<VectorCycles>(instructions)},
      memory_tiles_(most_slices / kSlicesPerMemoryStep + 1),
      dram_(most_slices / kSlicesPerMemoryStep + 1) {}

void Tracer::add(const Track& track, const Slice& slice) {
  if (!append(trace_.tracks[track], slice, coarseness_.pause)) return;
  if (++coarseness_.slices <= most_slices_) return;
  coarseness_ = coarsen(trace_.tracks, coarseness_.pause, most_slices_ / 2);
  // Slices of different owners are never merged, so the limit must grow if there are too many.
  most_slices_ = std::max(most_slices_, 2 * coarseness_.slices);
}

void Tracer::moved(isa::ChannelId channel, const Slice& slice, const Memory& memory,
                   const Access& access, uint32_t region) {
  if (target_.kind(channel.tile) == TileKind::kCore) {
    return add({Track::Kind::kCoreDma, channel}, slice);
  }
  if (!target_.is_shim(channel.tile)) {
    memory_tiles_.note(memory, access, Liveness::Kind::kPrivate, slice.end);
    return add({Track::Kind::kMemoryTileDma, channel}, slice);
  }
  if (!isa::is_constant_region(region)) {
    dram_.note(memory, access,
               region == TG_NPU_REGION_SCRATCH ? Liveness::Kind::kPrivate : Liveness::Kind::kShared,
               slice.end);
  }
  add({Track::Kind::kShimDma, channel}, slice);
}

Trace Tracer::build(Time end) && {
  coarsen(trace_.tracks, coarseness_.pause, most_slices_);
  trace_.memory_tiles = std::move(memory_tiles_).build(end);
  trace_.dram = std::move(dram_).build(end);
  return std::move(trace_);
}

}  // namespace tegula::emulator
