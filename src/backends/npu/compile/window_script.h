#pragma once

#include "backends/npu/compile/window_waves.h"

namespace tegula::npu {

/// Returns nothing if some core's script is too large for the room beside its buffers, or for the
/// parameter ring.
std::optional<Scripts> window_scripts(const WindowOp& op, const Tiling& tiling,
                                      const WindowWave& wave, const ArrayLayout& layout,
                                      const Handlers& handlers);

}  // namespace tegula::npu
