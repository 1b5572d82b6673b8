#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "ethos/operation.h"

namespace tegula::ethos {

/// The chip that a payload for Arm's driver says it is for.
Result<const Chip*> chip_of(ByteSpan payload);

/// Refuses what is malformed. checks.h has the rest of what a chip needs.
Result<Stream> read_stream(ByteSpan payload);

}  // namespace tegula::ethos
