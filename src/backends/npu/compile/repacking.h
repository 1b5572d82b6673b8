#pragma once

#include "backends/npu/compile/operation.h"

namespace tegula::npu {

/// Does the work of a `RowOp` with no kernel, for units that are too large for a memory tile.
TiledOp tiled_repacking(const RowOp& copy);

}  // namespace tegula::npu
