#pragma once

#include "base/bytes.h"
#include "base/result.h"

namespace tegula::ethos {

/// Refuses a stream that does not hold exactly that many weights.
Result<std::vector<int16_t>> decode_weights(ByteSpan stream, int64_t count);

}  // namespace tegula::ethos
