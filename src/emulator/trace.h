#pragma once

#include <map>

#include "emulator/memory.h"
#include "isa/control.h"
#include "isa/vector.h"

// What the parts of the array did during a job, and when.
namespace tegula::emulator {

/// One row of the timeline: a part of the array that does one thing at a time.
struct Track {
  enum class Kind : uint8_t { kSequencer, kCore, kShimDma, kMemoryTileDma, kCoreDma };

  Kind kind = Kind::kSequencer;
  isa::ChannelId place;  ///< For a core, only the tile is used.

  auto operator<=>(const Track&) const = default;
};

/// A stretch of one owner's work, which may have pauses inside.
struct Slice {
  Owner owner = kNoOwner;
  Time begin = 0;
  Time end = 0;
  Time busy = 0;
  uint64_t amount = 0;  ///< MACs on a core; elsewhere the bytes moved or fetched.
};

/// Each track's slices are in order, and do not overlap.
using Tracks = std::map<Track, std::vector<Slice>>;

/// Appends the slice and returns true. But if the last slice has the same owner and ended at most
/// `pause` before, extends that one instead and returns false.
bool append(std::vector<Slice>& slices, const Slice& slice, Time pause);

struct Coarseness {
  Time pause = 0;
  size_t slices = 0;
};

/// Merges an owner's slices across longer and longer pauses, starting from `pause`, until there are
/// at most `most` slices or no pause is left. Every owner keeps its busy time and its amount.
Coarseness coarsen(Tracks& tracks, Time pause, size_t most);

/// How many bytes hold a value that is still to be read, at the end of each time step.
struct Occupancy {
  Time step = 1;
  std::vector<int64_t> bytes;
};

/// Summed over the cores, by the number of the operation.
using VectorCycles = std::array<Time, isa::kVectorOpCount>;

struct Trace {
  Tracks tracks;
  std::vector<VectorCycles> vector_cycles;  ///< By owner.
  Occupancy memory_tiles;
  Occupancy dram;  ///< Inputs, outputs and scratch.
};

struct Recording {
  size_t most_slices = 0;  ///< Per job. Exceeded only if no more slices can be merged.
  std::vector<Trace> jobs;
};

}  // namespace tegula::emulator
