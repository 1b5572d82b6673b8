#pragma once

#include "backends/npu/compile/lowering.h"

namespace tegula::npu {

/// Drops the operations whose results nothing needs. Window operations stay, since a profile gives
/// each layer its MACs.
void drop_unread(LoweredPartition& partition);

/// Moves each table into the window operation before it, if nothing else reads what that
/// makes.
void fold_tables(LoweredPartition& partition);

}  // namespace tegula::npu
