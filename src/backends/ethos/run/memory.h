#pragma once

#include <atomic>
#include <map>

#include "backends/npu_device.h"
#include "base/fork.h"
#include "plan/free_list.h"

namespace tegula::ethos {

/// An Ethos-U has no memory of its own. This is the RAM that it shares with its processor.
class Memory final : public NpuDevice {
 public:
  static int64_t footprint(int64_t bytes) {
    return round_up(std::max<int64_t>(bytes, 1), kAlignment);
  }

  int64_t memory_bytes() const override { return kBytes; }
  Usage usage() const override { return {in_use_, from_host_, to_host_}; }

  Result<DeviceBlock> allocate(int64_t bytes) override;
  Status upload(uint32_t address, ByteSpan bytes) override;
  Status download(uint32_t address, std::span<uint8_t> bytes) override;
  uint8_t* mapped(uint32_t address) override;

 private:
  static constexpr int64_t kAlignment = 16;
  static constexpr int64_t kBytes = int64_t{1} << 31;

  void release(uint32_t address, uint32_t bytes) override;

  ForkSafeMutex mutex_;
  FreeList free_{{kAlignment, kBytes}};
  std::map<int64_t, ZeroedBytes> blocks_;
  std::atomic<int64_t> in_use_ = 0, from_host_ = 0, to_host_ = 0;
};

}  // namespace tegula::ethos
