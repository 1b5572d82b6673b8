/* How the example reaches the NPU. Each npu_*.c here is one way; add one for other hardware. */
#ifndef TEGULA_EXAMPLE_NPU_H
#define TEGULA_EXAMPLE_NPU_H

#include "embedded/npu_driver.h"

/* Fills in the bus and gives null, or else gives the reason. An emulator gets that much DRAM. */
const char* example_connect(uint32_t memory_end, tg_npu_bus* bus);

#endif
