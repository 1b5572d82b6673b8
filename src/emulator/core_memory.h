#pragma once

#include <array>

#include "emulator/memory.h"
#include "isa/core.h"

namespace tegula::emulator {

class Array;

/// Memory as one core addresses it: its own and its neighbours' windows, and its rings.
/// Operands stay open, and so guarded against races, until `close_operands`.
class CoreMemory {
 public:
  CoreMemory(Array& array, Tile tile, const Process& core);

  void set_ring(uint32_t ring, uint32_t address, uint32_t bytes);
  uint32_t cursor(uint32_t ring) { return ring_at(ring).cursor; }
  void advance(uint32_t ring, uint32_t bytes);

  /// The pointers are contiguous even where a ring wraps, and last until `close_operands`.
  const uint8_t* read(uint32_t address, int64_t bytes) { return open(address, bytes, false); }
  uint8_t* write(uint32_t address, int64_t bytes) { return open(address, bytes, true); }
  void close_operands();

  /// The instruction whose transfer delivered the first open operand, if one did.
  Owner supplier() const;

 private:
  struct Ring {
    Memory* memory = nullptr;
    Interval bytes;
    uint32_t cursor = 0;
  };

  struct OpenOperand {
    Memory* memory = nullptr;
    Access access;
    std::vector<uint8_t> unwrapped;
  };

  Ring& ring_at(uint32_t ring);
  Memory& locate(uint32_t address, int64_t bytes, int64_t& offset);
  uint8_t* open(uint32_t address, int64_t bytes, bool writes);

  Array& array_;
  Tile tile_;
  const Process& core_;
  Memory& own_;
  int64_t own_base_;
  std::array<Ring, isa::kRings> rings_;
  std::array<OpenOperand, 4> operands_;
  size_t open_ = 0;
};

}  // namespace tegula::emulator
