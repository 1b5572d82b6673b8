#pragma once

#include "backends/mcu/firmware/split_model.h"

namespace tegula::aot {

struct ModelSource {
  std::string header;
  std::string code;
  std::vector<uint8_t> constants;  ///< What the code includes as `constants.mem`.
};

/// Freestanding C99 that runs the model: straight calls of the kernels and of the NPU's driver.
ModelSource source_of(const SplitModel& model);

}  // namespace tegula::aot
