#pragma once

#include "kernels/generic/curves.h"
#include "kernels/generic/float_depthwise.h"
#include "kernels/generic/float_products.h"
#include "kernels/generic/winograd.h"

namespace tegula::kernels {

template <int kLanes>
constexpr FloatKernels kFloatSet = {
    .gemm = FloatProducts<kLanes>::gemm,
    .narrow_gemm = FloatProducts<kLanes>::narrow_gemm,
    .depthwise = FloatProducts<kLanes>::depthwise,
    .direct_depthwise = FloatDepthwise<kLanes>::run,
    .small_winograd = {Winograd<kLanes, 2>::in, Winograd<kLanes, 2>::out},
    .large_winograd = {Winograd<kLanes, 4>::in, Winograd<kLanes, 4>::out},
    .curve = Curves<kLanes>::curve,
    .exp_in_place = Curves<kLanes>::exp_in_place,
    .sum = Curves<kLanes>::sum};

}  // namespace tegula::kernels
