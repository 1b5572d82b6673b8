#pragma once

#include <map>

#include "emulator/memory.h"
#include "isa/control.h"
#include "isa/vector.h"

// What the parts of the array did during a job, and when.
namespace tegula::emulator {

/// Something that does one thing at a time.
struct Track {
  enum class Kind : uint8_t { kSequencer, kCore, kShimDma, kMemoryTileDma, kCoreDma };

  Kind kind = Kind::kSequencer;
  isa::ChannelId place;  ///< A core has only its tile.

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

/// Lengthens the last slice instead if that has the same owner and ended at most `pause` before.
/// True if the slice was added.
bool append(std::vector<Slice>& slices, const Slice& slice, Time pause);

struct Coarseness {
  Time pause = 0;
  size_t slices = 0;
};

/// Joins slices over ever longer pauses, from `pause` on, until there are at most `most` or no
/// pause is left. Every owner keeps its busy time and its amount.
Coarseness coarsen(Tracks& tracks, Time pause, size_t most);

/// Bytes that hold a value which is still to be read, at the end of each step.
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
  size_t most_slices = 0;  ///< Per job, as far as joining can bring them down.
  std::vector<Trace> jobs;
};

}  // namespace tegula::emulator
