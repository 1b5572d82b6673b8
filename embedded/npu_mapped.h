/* The bus of a card whose registers and DRAM are mapped into memory, as by a PCIe BAR or UIO. */
#ifndef TEGULA_EMBEDDED_NPU_MAPPED_H
#define TEGULA_EMBEDDED_NPU_MAPPED_H

#include "embedded/npu_driver.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every access is one aligned word. */
typedef struct {
  volatile uint32_t* registers; /* TG_NPU_WINDOW_MEMORY bytes of them. */
  volatile uint32_t* memory;    /* DRAM, from address 0. */
  size_t memory_bytes;
} tg_npu_mapping;

/* The mapping must outlive the bus. */
tg_npu_bus tg_npu_mapped_bus(tg_npu_mapping* mapping);

#ifdef __cplusplus
}
#endif

#endif
