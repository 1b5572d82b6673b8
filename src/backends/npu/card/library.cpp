#include <cstdio>

#include "backends/npu/card/emulated_card.h"
#include "embedded/npu_emulator.h"
#include "target/target_file.h"

int tg_npu_emulator_open(const char* target, uint32_t memory_end, tg_npu_bus* bus, char* error,
                         size_t capacity) {
  const auto refuse = [&](const char* message) {
    if (error != nullptr) std::snprintf(error, capacity, "%s", message);
    return 1;
  };
  if (target == nullptr || bus == nullptr) return refuse("the target or the bus is null");
  try {
    const tegula::Result<tegula::Target> found = tegula::find_target(target);
    if (!found) return refuse(found.error().message.c_str());
    *bus = (new tegula::aot::EmulatedCard(*found, memory_end))->bus();
    return 0;
  } catch (const std::bad_alloc&) {
    return refuse("there is no room for the emulated NPU's memory");
  } catch (const std::exception& failure) {
    return refuse(failure.what());
  }
}

void tg_npu_emulator_close(const tg_npu_bus* bus) {
  if (bus != nullptr) delete static_cast<tegula::aot::EmulatedCard*>(bus->device);
}
