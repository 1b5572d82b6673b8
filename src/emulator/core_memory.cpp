#include "emulator/core_memory.h"

#include "emulator/array.h"

namespace tegula::emulator {

CoreMemory::CoreMemory(Array& array, Tile tile, const Process& core)
    : array_(array),
      tile_(tile),
      core_(core),
      own_(*array.tile(tile).memory),
      own_base_(array.target.own_address(tile)) {}

CoreMemory::Ring& CoreMemory::ring_at(uint32_t ring) {
  if (ring < 1 || ring > isa::kRings || rings_[ring - 1].memory == nullptr) {
    throw Fault("{} uses ring {}, which is not set", core_.name(), ring);
  }
  return rings_[ring - 1];
}

Memory& CoreMemory::locate(uint32_t address, int64_t bytes, int64_t& offset) {
  offset = address - own_base_;
  if (offset >= 0 && bytes > 0 && offset + bytes <= own_.size()) return own_;
  const Target& target = array_.target;
  const std::optional<Location> start =
      locate_for_core(target, tile_, address - target.base_address(Side::kSouth), own_.size());
  if (!start || bytes < 1 || start->offset + bytes > own_.size()) {
    throw Fault("{} cannot reach the {} bytes at {:#x}", core_.name(), bytes, address);
  }
  offset = start->offset;
  return *array_.tile(start->tile).memory;
}

void CoreMemory::set_ring(uint32_t ring, uint32_t address, uint32_t bytes) {
  int64_t offset = 0;
  Memory& memory = locate(address, bytes, offset);
  rings_[ring - 1] = {&memory, {offset, offset + bytes}, 0};
}

void CoreMemory::advance(uint32_t ring, uint32_t bytes) {
  Ring& state = ring_at(ring);
  state.cursor = (int64_t{state.cursor} + bytes) % state.bytes.size();
}

uint8_t* CoreMemory::open(uint32_t address, int64_t bytes, bool writes) {
  OpenOperand& operand = operands_.at(open_++);
  std::vector<Interval>& runs = operand.access.runs;
  runs.clear();
  if (const uint32_t number = address >> isa::kRingShift; number != 0) {
    const Ring& ring = ring_at(number);
    const int64_t ahead = address - isa::ring_address(number);
    if (bytes < 1 || ahead + bytes > ring.bytes.size()) {
      throw Fault("{} reaches {} bytes into ring {}, which has {}", core_.name(), ahead + bytes,
                  number, ring.bytes.size());
    }
    const int64_t start = ring.bytes.begin + (ring.cursor + ahead) % ring.bytes.size();
    const int64_t wrapped = std::max<int64_t>(start + bytes - ring.bytes.end, 0);
    operand.memory = ring.memory;
    runs.push_back({start, start + bytes - wrapped});
    if (wrapped > 0) runs.push_back({ring.bytes.begin, ring.bytes.begin + wrapped});
  } else {
    int64_t start = 0;
    operand.memory = &locate(address, bytes, start);
    runs.push_back({start, start + bytes});
  }
  Memory& memory = *operand.memory;
  operand.access.by = &core_;
  operand.access.writes = writes;
  memory.begin(operand.access);
  if (runs.size() == 1) return memory.at(runs[0].begin);
  operand.unwrapped.assign(memory.at(runs[0].begin), memory.at(runs[0].end));
  operand.unwrapped.insert(operand.unwrapped.end(), memory.at(runs[1].begin),
                           memory.at(runs[1].end));
  return operand.unwrapped.data();
}

Owner CoreMemory::supplier() const {
  return operands_[0].memory->owner_at(operands_[0].access.runs[0].begin);
}

void CoreMemory::close_operands() {
  for (; open_ > 0; --open_) {
    OpenOperand& operand = operands_[open_ - 1];
    if (operand.access.writes && operand.access.runs.size() > 1) {
      const uint8_t* from = operand.unwrapped.data();
      for (const Interval run : operand.access.runs) {
        std::memcpy(operand.memory->at(run.begin), from, run.size());
        from += run.size();
      }
    }
    operand.memory->end(operand.access);
  }
}

}  // namespace tegula::emulator
