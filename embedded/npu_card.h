/* The driver's upper layer, for firmware with no runtime: it checks the card and waits for jobs. */
#ifndef TEGULA_EMBEDDED_NPU_CARD_H
#define TEGULA_EMBEDDED_NPU_CARD_H

#include "embedded/npu_driver.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  tg_npu_bus bus;
  uint32_t (*clock)(void); /* Counts up in any unit, and may wrap. Optional. */
  uint32_t timeout;        /* For one job: in the clock's unit, or with no clock in polls. */
} tg_npu_card;

/* Checks that the card suits a model. `arch_build` is the blob of that name from `tegula split`.
 * `memory_end` is the first address that the model leaves unused. */
tg_npu_result tg_npu_check(const tg_npu_card* card, const uint32_t* arch_build,
                           uint32_t memory_end);

/* Runs the control program at the start of region 0. After TG_NPU_TIMED_OUT, the card has been
 * told to stop. */
tg_npu_result tg_npu_run(const tg_npu_card* card, const uint32_t* arch_build,
                         const tg_npu_region* regions, uint32_t region_count,
                         uint32_t program_bytes);

const char* tg_npu_explain(tg_npu_result result);

#ifdef __cplusplus
}
#endif

#endif
