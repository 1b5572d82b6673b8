#pragma once

#include "backends/cpu/site.h"

// Float 3x3 convolutions by Winograd's F(2x2, 3x3): 16 products for each four outputs, not 36.
namespace tegula::cpu {

bool suits_winograd(const Convolution& op, const Graph& graph, const Node& node);

HostKernel winograd(const Convolution& op, const Site& site);

}  // namespace tegula::cpu
