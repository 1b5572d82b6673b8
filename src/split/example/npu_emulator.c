/* An NPU that is emulated in this process. NPU_TARGET in the environment says which. */
#include "embedded/npu_emulator.h"

#include <stdlib.h>

#include "example/npu.h"

const char* example_connect(uint32_t memory_end, tg_npu_bus* bus) {
  static char error[512];
  const char* target = getenv("NPU_TARGET");
  return tg_npu_emulator_open(target ? target : "target.json", memory_end, bus, error, sizeof error)
             ? error
             : NULL;
}
