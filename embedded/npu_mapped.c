#include "embedded/npu_mapped.h"

/* Keeps accesses to registers in order with those to DRAM. */
#ifndef TG_NPU_BARRIER
#define TG_NPU_BARRIER() __sync_synchronize()
#endif

static uint32_t read_register(void* device, uint32_t offset) {
  const uint32_t value = ((tg_npu_mapping*)device)->registers[offset / 4];
  TG_NPU_BARRIER();
  return value;
}

static void write_register(void* device, uint32_t offset, uint32_t value) {
  TG_NPU_BARRIER();
  ((tg_npu_mapping*)device)->registers[offset / 4] = value;
}

/* Null unless the range is word-aligned at its start and lies wholly in the mapping. */
static volatile uint32_t* words_at(void* device, uint32_t address, size_t bytes) {
  const tg_npu_mapping* mapping = device;
  const size_t end = mapping->memory_bytes / 4 * 4;
  if (address % 4 != 0 || address > end || bytes > end - address) return NULL;
  return mapping->memory + address / 4;
}

static int read_memory(void* device, uint32_t address, void* data, size_t bytes) {
  volatile uint32_t* from = words_at(device, address, bytes);
  uint32_t word = 0;
  for (size_t i = 0; from && i < bytes; ++i, word >>= 8) {
    if (i % 4 == 0) word = from[i / 4];
    ((uint8_t*)data)[i] = (uint8_t)word;
  }
  return !from;
}

static int write_memory(void* device, uint32_t address, const void* data, size_t bytes) {
  volatile uint32_t* to = words_at(device, address, bytes);
  for (size_t i = 0; to && i < bytes; i += 4) {
    const size_t count = bytes - i < 4 ? bytes - i : 4;
    uint32_t word = count < 4 ? to[i / 4] >> 8 * count << 8 * count : 0;
    for (size_t k = 0; k < count; ++k) word |= (uint32_t)((const uint8_t*)data)[i + k] << 8 * k;
    to[i / 4] = word;
  }
  return !to;
}

tg_npu_bus tg_npu_mapped_bus(tg_npu_mapping* mapping) {
  const tg_npu_bus bus = {mapping, read_register, write_register, read_memory, write_memory};
  return bus;
}
