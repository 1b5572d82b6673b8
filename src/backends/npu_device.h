#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/result.h"

namespace tegula {

namespace emulator {
struct Recording;
}

class DeviceBlock;

/// One NPU's memory, as the runtime sees it. Addresses are never 0. Safe from any thread.
class NpuDevice {
 public:
  /// An input or output can be used in place if its address is a multiple of this.
  static constexpr int64_t kTensorAlignment = 4;

  struct Usage {
    int64_t bytes_in_use = 0;
    int64_t bytes_from_host = 0;
    int64_t bytes_to_host = 0;
  };

  virtual ~NpuDevice() = default;

  virtual int64_t memory_bytes() const = 0;
  virtual Usage usage() const = 0;

  virtual Result<DeviceBlock> allocate(int64_t bytes) = 0;
  virtual Status upload(uint32_t address, ByteSpan bytes) = 0;
  virtual Status download(uint32_t address, std::span<uint8_t> bytes) = 0;

  /// Until it is called with null, each job adds a trace, if the family can make one. Only the
  /// request whose turn it is may call it.
  virtual void record_into(emulator::Recording* /*recording*/) {}

  /// For a child that has just been forked: the thread that ran the job stayed in its parent.
  virtual void abandon_job() {}

 private:
  friend class DeviceBlock;
  virtual uint8_t* mapped(uint32_t address) = 0;
  virtual void release(uint32_t address, uint32_t bytes) = 0;
};

/// Device memory, given back when the block goes. Its device must outlive it.
class DeviceBlock {
 public:
  DeviceBlock() = default;
  DeviceBlock(NpuDevice& device, uint32_t at, uint32_t size) : owner_(&device, {at, size}) {}

  uint32_t address() const { return owner_.get_deleter().address; }
  uint32_t bytes() const { return owner_.get_deleter().bytes; }

  /// The device's own bytes, as through a mapped PCIe window. No counter sees such accesses.
  uint8_t* mapped() const { return owner_->mapped(address()); }

 private:
  struct Release {
    void operator()(NpuDevice* device) const { device->release(address, bytes); }
    uint32_t address;
    uint32_t bytes;
  };

  std::unique_ptr<NpuDevice, Release> owner_;
};

}  // namespace tegula
