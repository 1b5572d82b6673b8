#pragma once

#include <vector>

#include "base/bytes.h"
#include "base/result.h"

namespace tegula::ethos {

/// Runs one call of the driver, as a split's example/ethos_emulated.c has written it down. Gives
/// the regions that a stream may write.
Result<std::vector<uint8_t>> run_job_file(ByteSpan file);

}  // namespace tegula::ethos
