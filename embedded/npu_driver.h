/* A freestanding driver for the NPU. It reaches the device only through `tg_npu_bus`. */
#ifndef TEGULA_EMBEDDED_NPU_DRIVER_H
#define TEGULA_EMBEDDED_NPU_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "embedded/npu_registers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The memory functions return 0 on success. */
typedef struct {
  void* device;
  uint32_t (*read_register)(void* device, uint32_t offset);
  void (*write_register)(void* device, uint32_t offset, uint32_t value);
  int (*read_memory)(void* device, uint32_t address, void* data, size_t bytes);
  int (*write_memory)(void* device, uint32_t address, const void* data, size_t bytes);
} tg_npu_bus;

typedef struct {
  uint32_t address;
  uint32_t bytes;
} tg_npu_region;

typedef struct {
  uint64_t architecture; /* The hash of the target that the program was compiled for. */
  uint32_t program_bytes;
  const tg_npu_region* regions;
  uint32_t region_count;
  tg_npu_region profile; /* Empty for no profile. */
} tg_npu_job;

typedef enum {
  TG_NPU_OK = 0,
  TG_NPU_WRONG_ARCHITECTURE,
  TG_NPU_BUS_ERROR,
  TG_NPU_FAULTED,
  TG_NPU_RUNNING,
  TG_NPU_WRONG_BUILD,
  TG_NPU_TOO_LITTLE_MEMORY,
  TG_NPU_TIMED_OUT
} tg_npu_result;

/* Both refuse more bytes than the region holds. */
tg_npu_result tg_npu_upload(const tg_npu_bus* bus, tg_npu_region to, const void* data,
                            size_t bytes);
tg_npu_result tg_npu_download(const tg_npu_bus* bus, tg_npu_region from, void* data, size_t bytes);

/* Starts a job whose regions are already uploaded. Returns TG_NPU_RUNNING on success. */
tg_npu_result tg_npu_start(const tg_npu_bus* bus, const tg_npu_job* job);

/* TG_NPU_RUNNING, TG_NPU_OK or TG_NPU_FAULTED. */
tg_npu_result tg_npu_poll(const tg_npu_bus* bus);

/* Once it returns, the device no longer accesses the job's regions. */
void tg_npu_stop(const tg_npu_bus* bus);

/* After TG_NPU_FAULTED, copies the device's error message, truncated to `capacity` bytes including
 * the NUL. */
void tg_npu_fault_text(const tg_npu_bus* bus, char* text, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
