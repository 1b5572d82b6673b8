#include "backends/ethos/run/memory.h"

#include <algorithm>
#include <mutex>

namespace tegula::ethos {

Result<DeviceBlock> Memory::allocate(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::optional<Interval> place = free_.take(footprint(bytes));
  if (!place)
    return fail(Cause::kOutOfMemory,
                "{} more bytes do not fit the NPU's 2 GiB of memory, of which {} are in use", bytes,
                in_use_.load());
  blocks_[place->begin] = ZeroedBytes(place->size());
  in_use_ += place->size();
  return DeviceBlock(*this, static_cast<uint32_t>(place->begin), static_cast<uint32_t>(bytes));
}

void Memory::release(uint32_t address, uint32_t bytes) {
  const std::lock_guard lock(mutex_);
  blocks_.erase(address);
  free_.release({address, address + footprint(bytes)});
  in_use_ -= footprint(bytes);
}

uint8_t* Memory::mapped(uint32_t address) {
  const std::lock_guard lock(mutex_);
  const auto& [start, block] = *std::prev(blocks_.upper_bound(address));
  return block.data() + (address - start);
}

Status Memory::upload(uint32_t address, ByteSpan bytes) {
  from_host_ += std::ssize(bytes);
  std::ranges::copy(bytes, mapped(address));
  return {};
}

Status Memory::download(uint32_t address, std::span<uint8_t> bytes) {
  to_host_ += std::ssize(bytes);
  std::copy_n(mapped(address), bytes.size(), bytes.begin());
  return {};
}

}  // namespace tegula::ethos
