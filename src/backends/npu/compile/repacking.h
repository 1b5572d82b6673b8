#pragma once

#include "backends/npu/compile/operation.h"

namespace tegula::npu {

/// The same as a plain copy of units, for units that are too large for a memory tile.
TiledOp tiled_repacking(const RowOp& copy);

}  // namespace tegula::npu
