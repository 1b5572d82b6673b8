#pragma once

#include "backends/cpu/convolution/core.h"

// Small depthwise windows, read straight from the input.
namespace tegula::cpu {

bool suits_direct_depthwise(const Layer2d& layer);

RowWork direct_depthwise(const Layer2d& layer, WeightStore& store);

}  // namespace tegula::cpu
