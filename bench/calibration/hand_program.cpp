#include "calibration/hand_program.h"

#include "backends/npu/run/card.h"
#include "target/target_file.h"

namespace tegula::calibration {

uint32_t HandProgram::add_region(std::vector<uint8_t> bytes) {
  regions.push_back(std::move(bytes));
  return regions.size() - 1;
}

Status HandProgram::connect(isa::ChannelId source, const std::vector<isa::ChannelId>& sinks) {
  const auto known = std::ssize(router_.routes());
  TG_TRY(router_.connect(source, sinks));
  instructions.insert(instructions.end(), router_.routes().begin() + known, router_.routes().end());
  return {};
}

void HandProgram::queue(isa::ChannelId channel, std::vector<isa::Descriptor> chain, Ends ends) {
  std::vector<int> numbers;
  for (int& next = next_descriptor_[channel.tile]; numbers.size() < chain.size(); ++next) {
    const auto number = static_cast<int>(next % target.limits(channel.tile).descriptors);
    // A memory tile's odd channels may use only the upper half of its descriptors.
    const int half = static_cast<int>(target.limits(channel.tile).descriptors / 2);
    numbers.push_back(
        target.may_use_descriptor(channel.tile, channel.number, number) ? number : number + half);
  }
  for (size_t i = 0; i < chain.size(); ++i) {
    if (i + 1 < chain.size() || ends == Ends::kNever)
      chain[i].next = numbers[(i + 1) % chain.size()];
    instructions.emplace_back(isa::WriteDescriptor{channel.tile, numbers[i], chain[i]});
  }
  instructions.emplace_back(isa::Queue{channel, numbers[0]});
}

uint32_t HandProgram::write_operands(Tile tile, int64_t offset, const isa::VectorOp& op) {
  isa::WriteMemory write{tile, offset};
  isa::append_operands(op, write.words);
  instructions.emplace_back(std::move(write));
  return core_address(tile, offset);
}

uint32_t HandProgram::core_address(Tile tile, int64_t offset) const {
  return target.own_address(tile) + offset;
}

int HandProgram::core_lock(Tile tile, int lock) const {
  return static_cast<int>(target.own_lock(tile) + lock);
}

int64_t HandProgram::dma_address(Tile tile, int64_t offset) const {
  return number_for_dma(target, tile, {tile, offset}, target.memory_bytes(tile));
}

isa::LockAction HandProgram::dma_lock(Tile tile, int lock, int value) const {
  return {static_cast<int>(number_for_dma(target, tile, {tile, lock}, target.limits(tile).locks)),
          value};
}

Result<std::vector<tg_npu_counters>> HandProgram::run() {
  const Bytes program(isa::encode(instructions));
  regions[TG_NPU_REGION_CONFIG].assign(program.span().begin(), program.span().end());
  npu::Card card(target);
  std::vector<DeviceBlock> blocks;
  npu::Launch launch{architecture_hash(target), static_cast<uint32_t>(program.size())};
  for (const std::vector<uint8_t>& region : regions) {
    TG_ASSIGN(blocks.emplace_back(), card.allocate_with(region));
    launch.regions.push_back(npu::region_of(blocks.back()));
  }
  std::vector<tg_npu_counters> counters(instructions.size());
  TG_TRY(card.run(launch, StopSignal(), counters));
  for (size_t i = 0; i < regions.size(); ++i)
    TG_TRY(card.download(blocks[i].address(), regions[i]));
  return counters;
}

uint64_t total_cycles(std::span<const tg_npu_counters> counters) {
  uint64_t cycles = 0;
  for (const tg_npu_counters& row : counters) cycles += row.cycles;
  return cycles;
}

}  // namespace tegula::calibration
