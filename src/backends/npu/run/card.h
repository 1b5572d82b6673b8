#pragma once

#include <memory>
#include <mutex>

#include "backends/stop_signal.h"
#include "base/bytes.h"
#include "emulator/device.h"

namespace tegula::npu {

class Card;

/// Device memory, given back when the block goes. Its card must outlive it.
class Block {
 public:
  Block() = default;

  uint32_t address() const { return owner_.get_deleter().region.address; }
  /// In whole words.
  tg_npu_region region() const { return owner_.get_deleter().region; }

  /// The device's own bytes, as through a mapped PCIe window. No counter sees such accesses.
  uint8_t* mapped() const;

 private:
  friend class Card;
  struct Release {
    void operator()(Card* card) const;
    tg_npu_region region;
  };

  std::unique_ptr<Card, Release> owner_;
};

struct Launch {
  uint64_t architecture = 0;
  uint32_t program_bytes = 0;  ///< At the start of the first region.
  std::vector<tg_npu_region> regions;
};

/// An emulated card, driven through the C driver alone. Safe from any thread.
class Card {
 public:
  explicit Card(Target target) : device_(std::move(target)), bus_(device_.bus()) {}

  const Target& target() const { return device_.target(); }
  /// For watching its jobs. Only the request whose turn it is may use it.
  emulator::Device& emulated() { return device_; }

  /// What a block of that many bytes takes of the card's memory.
  static int64_t footprint(int64_t bytes);

  Result<Block> allocate(int64_t bytes);
  Result<Block> allocate_with(ByteSpan content);

  Status upload(uint32_t address, ByteSpan bytes);
  Status download(uint32_t address, std::span<uint8_t> bytes);

  /// `profile` is empty, or has a row for each instruction.
  Status run(const Launch& launch, const StopSignal& stop, std::span<tg_npu_counters> profile);

  /// For a child that has just been forked: the thread that ran the job stayed in its parent.
  void abandon_job();

  int64_t bytes_in_use() const { return bytes_in_use_; }
  int64_t bytes_from_host() const { return bytes_from_host_; }
  int64_t bytes_to_host() const { return bytes_to_host_; }

 private:
  friend class Block;
  Status to_status(tg_npu_result result) const;

  emulator::Device device_;
  tg_npu_bus bus_;
  std::mutex registers_;
  std::atomic<int64_t> bytes_in_use_ = 0, bytes_from_host_ = 0, bytes_to_host_ = 0;
};

}  // namespace tegula::npu
