#include "embedded/npu_card.h"

static int registers_hold(const tg_npu_bus* bus, uint32_t offset, const uint32_t* words,
                          uint32_t bytes) {
  for (uint32_t i = 0; i < bytes / 4; ++i) {
    if (bus->read_register(bus->device, offset + 4 * i) != words[i]) return 0;
  }
  return 1;
}

tg_npu_result tg_npu_check(const tg_npu_card* card, const uint32_t* arch_build,
                           uint32_t memory_end) {
  const tg_npu_bus* bus = &card->bus;
  if (!registers_hold(bus, TG_NPU_REG_ARCHITECTURE, arch_build, TG_NPU_HASH_BYTES)) {
    return TG_NPU_WRONG_ARCHITECTURE;
  }
  if (!registers_hold(bus, TG_NPU_REG_BUILD, arch_build + TG_NPU_HASH_BYTES / 4,
                      TG_NPU_BUILD_BYTES)) {
    return TG_NPU_WRONG_BUILD;
  }
  return bus->read_register(bus->device, TG_NPU_REG_MEMORY_END) < memory_end
             ? TG_NPU_TOO_LITTLE_MEMORY
             : TG_NPU_OK;
}

/* Until the card has cleared START, the status is still that of the job before. */
static tg_npu_result progress(const tg_npu_bus* bus) {
  return bus->read_register(bus->device, TG_NPU_REG_START) != 0 ? TG_NPU_RUNNING : tg_npu_poll(bus);
}

tg_npu_result tg_npu_run(const tg_npu_card* card, const uint32_t* arch_build,
                         const tg_npu_region* regions, uint32_t region_count,
                         uint32_t program_bytes) {
  const tg_npu_job job = {
      (uint64_t)arch_build[1] << 32 | arch_build[0], program_bytes, regions, region_count, {0, 0}};
  const uint32_t started = card->clock ? card->clock() : 0;
  tg_npu_result result = tg_npu_start(&card->bus, &job);
  for (uint32_t polls = 1; result == TG_NPU_RUNNING; ++polls) {
    /* The time is read first, so that a job that has ended never times out. */
    const uint32_t waited = card->clock ? card->clock() - started : polls;
    result = progress(&card->bus);
    if (result == TG_NPU_RUNNING && waited >= card->timeout) {
      tg_npu_stop(&card->bus);
      result = TG_NPU_TIMED_OUT;
    }
  }
  return result;
}

const char* tg_npu_explain(tg_npu_result result) {
  switch (result) {
    case TG_NPU_OK:
      return "the job is done";
    case TG_NPU_RUNNING:
      return "the job is running";
    case TG_NPU_WRONG_ARCHITECTURE:
      return "the blobs are for another architecture; split the model again with the NPU's "
             "--target";
    case TG_NPU_WRONG_BUILD:
      return "the blobs are for another build version; split the model again with the tegula that "
             "matches the NPU";
    case TG_NPU_TOO_LITTLE_MEMORY:
      return "the NPU has less memory than the model needs";
    case TG_NPU_BUS_ERROR:
      return "a transfer to or from the NPU's memory failed";
    case TG_NPU_FAULTED:
      return "the NPU faulted";
    case TG_NPU_TIMED_OUT:
      return "the NPU timed out";
  }
  return "the result is unknown";
}
