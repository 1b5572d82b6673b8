#pragma once

#include <map>

#include "backends/npu/compile/router.h"
#include "embedded/npu_registers.h"
#include "isa/core.h"

namespace tegula::calibration {

/// A control program written instruction by instruction, with its DRAM.
class HandProgram {
 public:
  explicit HandProgram(Target device)
      : target(std::move(device)), router_(target, static_cast<int>(target.rows()) - 1) {}
  HandProgram(const HandProgram&) = delete;

  /// Returns the region's number.
  uint32_t add_region(std::vector<uint8_t> bytes);

  Status connect(isa::ChannelId source, const std::vector<isa::ChannelId>& sinks);

  enum class Ends : uint8_t { kYes, kNever };

  /// Writes the chain to the tile's next descriptors, round-robin, and queues it.
  void queue(isa::ChannelId channel, std::vector<isa::Descriptor> chain, Ends ends = Ends::kYes);

  /// Returns the address at which the tile's core sees the operands.
  uint32_t write_operands(Tile tile, int64_t offset, const isa::VectorOp& op);

  uint32_t core_address(Tile tile, int64_t offset) const;
  int core_lock(Tile tile, int lock) const;
  int64_t dma_address(Tile tile, int64_t offset) const;
  isa::LockAction dma_lock(Tile tile, int lock, int value) const;

  /// Copies the device's DRAM back into `regions`, and returns each instruction's counters.
  Result<std::vector<tg_npu_counters>> run();

  const Target target;
  std::vector<isa::Instruction> instructions;
  std::vector<std::vector<uint8_t>> regions = {{}};

 private:
  npu::Router router_;
  std::map<Tile, int> next_descriptor_;
};

uint64_t total_cycles(std::span<const tg_npu_counters> counters);

}  // namespace tegula::calibration
