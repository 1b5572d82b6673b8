#pragma once

#include "split/npu_firmware.h"

namespace tegula::npu {

/// Calls of the driver in embedded/, and the blobs that they upload.
Result<std::unique_ptr<aot::NpuFirmware>> make_firmware(const aot::NpuFirmwareRequest& request);

}  // namespace tegula::npu
