#pragma once

#include "kernels/generic/curves.h"
#include "kernels/generic/float_depthwise.h"
#include "kernels/generic/float_products.h"
#include "kernels/generic/winograd.h"

namespace tegula::kernels {

template <int kLanes>
constexpr FloatKernels kFloatSet = {.gemm = FloatProducts<kLanes>::gemm,
                                    .narrow_gemm = FloatProducts<kLanes>::narrow_gemm,
                                    .depthwise = FloatProducts<kLanes>::depthwise,
                                    .direct_depthwise = FloatDepthwise<kLanes>::run,
                                    .winograd_in = Winograd<kLanes>::in,
                                    .winograd_out = Winograd<kLanes>::out,
                                    .curve = Curves<kLanes>::curve,
                                    .softmax = Curves<kLanes>::softmax,
                                    .sum = Curves<kLanes>::sum};

}  // namespace tegula::kernels
