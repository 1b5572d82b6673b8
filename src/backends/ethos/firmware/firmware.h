#pragma once

#include "split/npu_firmware.h"

namespace tegula::ethos {

/// Each stream becomes a call of the one function of embedded/ethos.h.
Result<std::unique_ptr<aot::NpuFirmware>> make_firmware(const aot::NpuFirmwareRequest& request);

}  // namespace tegula::ethos
