/* How a split model reaches an Ethos-U. */
#ifndef TEGULA_EMBEDDED_ETHOS_H
#define TEGULA_EMBEDDED_ETHOS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a run gives when the driver has failed. */
enum { TG_ETHOS_FAILED = -1 };

struct ethosu_driver;

/* The firmware defines this, as a call of ethosu_invoke_v3 in Arm's driver with the same arguments.
 * It gives 0 once the stream has ended. `bases` and `sizes` are the stream's regions. */
int tg_ethos_invoke(struct ethosu_driver* driver, const void* payload, int payload_bytes,
                    uint64_t* bases, const size_t* sizes, int regions, void* user);

/* A `flip` of 0x80 turns int8 into the uint8 that it stands for, and back. */
static inline void tg_ethos_copy(void* to, const void* from, size_t bytes, uint8_t flip) {
  for (size_t i = 0; i < bytes; ++i) ((uint8_t*)to)[i] = ((const uint8_t*)from)[i] ^ flip;
}

#ifdef __cplusplus
}
#endif

#endif
