/* The bus of an NPU that is emulated in this process. Link libtegula_emulator. */
#ifndef TEGULA_EMBEDDED_NPU_EMULATOR_H
#define TEGULA_EMBEDDED_NPU_EMULATOR_H

#include "embedded/npu_driver.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `target` is a target's name or the path of a target file. Returns 0, or on failure 1 with a
 * message in `error`, truncated to `capacity` bytes. */
__attribute__((visibility("default"))) int tg_npu_emulator_open(const char* target,
                                                                uint32_t memory_end,
                                                                tg_npu_bus* bus, char* error,
                                                                size_t capacity);

__attribute__((visibility("default"))) void tg_npu_emulator_close(const tg_npu_bus* bus);

#ifdef __cplusplus
}
#endif

#endif
