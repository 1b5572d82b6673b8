/* QEMU's boards have no NPU, so the four functions reach tegula-emulator's file on the host. */
#include "example/boards/semihosting.h"
#include "example/npu.h"

static int32_t window;

static int transfer(uint32_t operation, uint32_t offset, const void* data, size_t bytes) {
  return semihost(SEMIHOST_SEEK, (uint32_t)window, offset, 0) != 0 ||
         semihost(operation, (uint32_t)window, (uintptr_t)data, bytes) != 0;
}

static uint32_t read_register(void* device, uint32_t offset) {
  uint32_t value = 0;
  (void)device;
  transfer(SEMIHOST_READ, offset, &value, sizeof value);
  return value;
}

static void write_register(void* device, uint32_t offset, uint32_t value) {
  (void)device;
  transfer(SEMIHOST_WRITE, offset, &value, sizeof value);
}

static int read_memory(void* device, uint32_t address, void* data, size_t bytes) {
  (void)device;
  return transfer(SEMIHOST_READ, TG_NPU_WINDOW_MEMORY + address, data, bytes);
}

static int write_memory(void* device, uint32_t address, const void* data, size_t bytes) {
  (void)device;
  return transfer(SEMIHOST_WRITE, TG_NPU_WINDOW_MEMORY + address, data, bytes);
}

const char* example_connect(uint32_t memory_end, tg_npu_bus* bus) {
  const tg_npu_bus own = {NULL, read_register, write_register, read_memory, write_memory};
  (void)memory_end;
  window = semihost_open(NPU_WINDOW, SEMIHOST_MODE_UPDATE);
  *bus = own;
  return window < 0 ? "cannot open the NPU's file, " NPU_WINDOW : NULL;
}
