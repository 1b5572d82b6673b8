#include "emulator/dram.h"

namespace tegula::emulator {

std::optional<uint32_t> Dram::allocate(int64_t bytes) {
  const int64_t size = round_up(std::max<int64_t>(bytes, 1), kAlignment);
  const std::lock_guard lock(mutex_);
  if (size > free_.largest_gap()) return std::nullopt;
  Memory memory("a block of DRAM", size);  // First, since it may throw.
  const auto address = static_cast<uint32_t>(free_.take(size)->begin);
  blocks_.emplace(address, std::move(memory));
  return address;
}

void Dram::release(uint32_t address) {
  const std::lock_guard lock(mutex_);
  free_.release({address, address + blocks_.at(address).size()});
  blocks_.erase(address);
}

std::optional<DramRange> Dram::find(uint32_t address, size_t bytes) {
  const std::lock_guard lock(mutex_);
  auto block = blocks_.upper_bound(address);
  if (block == blocks_.begin() || bytes > kBytes) return std::nullopt;
  --block;
  const DramRange range{&block->second, address - block->first, static_cast<int64_t>(bytes)};
  if (range.offset + range.bytes > range.memory->size()) return std::nullopt;
  return range;
}

uint8_t* Dram::at(uint32_t address, size_t bytes) {
  const std::optional<DramRange> range = find(address, bytes);
  return range ? range->data() : nullptr;
}

}  // namespace tegula::emulator
