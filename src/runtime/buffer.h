#pragma once

#include "runtime/device.h"

namespace tegula {

/// Memory of one device that the host has a pointer to. It starts zeroed.
class Buffer {
 public:
  /// Through a cache, the host's writes reach the device only when flushed, and the device's reach
  /// the host only when invalidated. The host's own memory is always coherent.
  enum class Caching : uint8_t { kUncached, kCached };

  static Result<std::shared_ptr<Buffer>> create(Device& device, int64_t bytes, Caching caching);

  Buffer(Device& device, int64_t bytes) : device_(device), size_(bytes) {}

  Device& device() const { return device_; }
  int64_t size() const { return size_; }
  uint8_t* pointer() const { return pointer_; }
  /// 0 on the host.
  uint32_t device_address() const { return block_.address(); }

  // Both act on whole cache lines. Invalidating drops writes that were not flushed.
  Status flush(int64_t offset, int64_t bytes);
  Status invalidate(int64_t offset, int64_t bytes);

  /// Real hardware would silently compute with old bytes.
  Status check_flushed(int64_t bytes) const;

 private:
  Result<Interval> cached_lines(int64_t offset, int64_t bytes) const;

  Device& device_;
  int64_t size_;
  uint8_t* pointer_ = nullptr;
  DeviceBlock block_;
  ZeroedBytes host_;   // The memory itself, or the cache of the block.
  ZeroedBytes clean_;  // The cache as it was when each line last agreed with the block.
  HostCharge charge_;
};

}  // namespace tegula
