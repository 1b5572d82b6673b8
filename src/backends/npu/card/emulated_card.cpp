#include "backends/npu/card/emulated_card.h"

#include "backends/npu/card/identity.h"

namespace tegula::aot {

EmulatedCard::EmulatedCard(const Target& target, uint32_t memory_end)
    : device_(target),
      inner_(device_.bus()),
      identity_(arch_build_of(target)),
      memory_end_(memory_end) {
  // The first block starts at the lowest address that any does.
  static_assert(emulator::Dram::kAlignment <= TG_NPU_FIRST_ADDRESS);
  device_.dram().allocate(int64_t{memory_end} - emulator::Dram::kAlignment);
}

uint32_t EmulatedCard::read_register(uint32_t offset) const {
  if (offset <= TG_NPU_REG_MEMORY_END - sizeof(uint32_t)) {
    return load_unaligned<uint32_t>(&identity_[offset]);
  }
  if (offset == TG_NPU_REG_MEMORY_END) return memory_end_;
  // The device takes each command as it is written.
  if (offset == TG_NPU_REG_START || offset == TG_NPU_REG_STOP) return 0;
  return inner_.read_register(inner_.device, offset);
}

tg_npu_bus EmulatedCard::bus() {
  return {this,
          [](void* self, uint32_t offset) {
            return static_cast<EmulatedCard*>(self)->read_register(offset);
          },
          [](void* self, uint32_t offset, uint32_t value) {
            const tg_npu_bus& inner = static_cast<EmulatedCard*>(self)->inner_;
            inner.write_register(inner.device, offset, value);
          },
          [](void* self, uint32_t address, void* data, size_t bytes) {
            const tg_npu_bus& inner = static_cast<EmulatedCard*>(self)->inner_;
            return inner.read_memory(inner.device, address, data, bytes);
          },
          [](void* self, uint32_t address, const void* data, size_t bytes) {
            const tg_npu_bus& inner = static_cast<EmulatedCard*>(self)->inner_;
            return inner.write_memory(inner.device, address, data, bytes);
          }};
}

}  // namespace tegula::aot
