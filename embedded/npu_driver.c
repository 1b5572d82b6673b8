#include "embedded/npu_driver.h"

tg_npu_result tg_npu_upload(const tg_npu_bus* bus, tg_npu_region to, const void* data,
                            size_t bytes) {
  if (bytes > to.bytes) return TG_NPU_BUS_ERROR;
  return bus->write_memory(bus->device, to.address, data, bytes) ? TG_NPU_BUS_ERROR : TG_NPU_OK;
}

tg_npu_result tg_npu_download(const tg_npu_bus* bus, tg_npu_region from, void* data, size_t bytes) {
  if (bytes > from.bytes) return TG_NPU_BUS_ERROR;
  return bus->read_memory(bus->device, from.address, data, bytes) ? TG_NPU_BUS_ERROR : TG_NPU_OK;
}

tg_npu_result tg_npu_start(const tg_npu_bus* bus, const tg_npu_job* job) {
  const uint64_t low = bus->read_register(bus->device, TG_NPU_REG_ARCHITECTURE);
  const uint64_t high = bus->read_register(bus->device, TG_NPU_REG_ARCHITECTURE + 4);
  if ((high << 32 | low) != job->architecture) return TG_NPU_WRONG_ARCHITECTURE;

  bus->write_register(bus->device, TG_NPU_REG_REGION_COUNT, job->region_count);
  for (uint32_t i = 0; i < job->region_count; ++i) {
    bus->write_register(bus->device, TG_NPU_REG_REGIONS + 8 * i, job->regions[i].address);
    bus->write_register(bus->device, TG_NPU_REG_REGIONS + 8 * i + 4, job->regions[i].bytes);
  }
  bus->write_register(bus->device, TG_NPU_REG_PROGRAM_BYTES, job->program_bytes);
  bus->write_register(bus->device, TG_NPU_REG_PROFILE_ADDRESS, job->profile.address);
  bus->write_register(bus->device, TG_NPU_REG_PROFILE_BYTES, job->profile.bytes);
  bus->write_register(bus->device, TG_NPU_REG_START, 1);
  return TG_NPU_RUNNING;
}

tg_npu_result tg_npu_poll(const tg_npu_bus* bus) {
  const uint32_t status = bus->read_register(bus->device, TG_NPU_REG_STATUS);
  if (status & TG_NPU_STATUS_FAULT) return TG_NPU_FAULTED;
  return status & TG_NPU_STATUS_DONE ? TG_NPU_OK : TG_NPU_RUNNING;
}

void tg_npu_stop(const tg_npu_bus* bus) { bus->write_register(bus->device, TG_NPU_REG_STOP, 1); }

void tg_npu_fault_text(const tg_npu_bus* bus, char* text, size_t capacity) {
  uint32_t word = 0;
  uint32_t i = 0;
  if (capacity == 0) return;
  for (; i + 1 < capacity && i < TG_NPU_FAULT_TEXT_BYTES; ++i, word >>= 8) {
    if (i % 4 == 0) word = bus->read_register(bus->device, TG_NPU_REG_FAULT_TEXT + i);
    if ((word & 0xFF) == 0) break;
    text[i] = (char)(word & 0xFF);
  }
  text[i] = '\0';
}
