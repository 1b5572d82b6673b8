#pragma once

#include "kernels/copy.h"

namespace tegula::kernels {

/// As `strided_copy`, in whatever order is quickest, so the source must not overlap the target. It
/// reorders `axes`, of which there are at most 16.
void rearrange(std::span<CopyAxis> axes, const uint8_t* source, uint8_t* target);

}  // namespace tegula::kernels
