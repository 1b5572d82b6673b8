#pragma once

#include <map>
#include <optional>

#include "base/fork.h"
#include "emulator/memory.h"
#include "plan/free_list.h"

namespace tegula::emulator {

/// Some bytes of one block of DRAM.
struct DramRange {
  Memory* memory = nullptr;
  int64_t offset = 0;
  int64_t bytes = 0;

  uint8_t* data() const { return memory->at(offset); }
};

/// A card's 32-bit address space. Only the blocks in use exist, so an idle card costs the host
/// nothing and a stray access faults. Safe from any thread.
class Dram {
 public:
  static constexpr int64_t kAlignment = 64;
  static constexpr int64_t kBytes = int64_t{1} << 32;

  /// Returns the block's address, which is never 0, or nothing if no gap is large enough.
  std::optional<uint32_t> allocate(int64_t bytes);
  void release(uint32_t address);

  /// Returns nothing unless all of those bytes lie in one block.
  std::optional<DramRange> find(uint32_t address, size_t bytes);
  uint8_t* at(uint32_t address, size_t bytes);

 private:
  ForkSafeMutex mutex_;
  FreeList free_{{kAlignment, kBytes}};
  std::map<uint32_t, Memory> blocks_;
};

}  // namespace tegula::emulator
