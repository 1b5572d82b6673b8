#pragma once

#include "base/result.h"
#include "emulator/device.h"

namespace tegula::aot {

/// The emulator as a card of its own: it has a build version, and one fixed run of DRAM.
class EmulatedCard {
 public:
  EmulatedCard(const Target& target, uint32_t memory_end);

  /// Valid while the card lives. Its `device` is the card.
  tg_npu_bus bus();

 private:
  uint32_t read_register(uint32_t offset) const;

  emulator::Device device_;
  tg_npu_bus inner_;
  std::vector<uint8_t> identity_;
  uint32_t memory_end_;
};

}  // namespace tegula::aot
