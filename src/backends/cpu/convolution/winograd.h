#pragma once

#include "backends/cpu/site.h"

// Float 3x3 convolutions by Winograd's method: 4 or 2.25 products for each output, not 9.
namespace tegula::cpu {

bool suits_winograd(const Convolution& op, const Graph& graph, const Node& node);

HostKernel winograd(const Convolution& op, const Site& site);

}  // namespace tegula::cpu
