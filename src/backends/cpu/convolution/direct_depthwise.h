#pragma once

#include "backends/cpu/convolution/strip_kernel.h"

// Small depthwise windows, read straight from the input.
namespace tegula::cpu {

bool suits_direct_depthwise(const ConvolutionSite& layer);

RowWork direct_depthwise(const ConvolutionSite& layer, WeightStore& store);

}  // namespace tegula::cpu
