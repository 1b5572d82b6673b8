#pragma once

#include "backends/cpu/site.h"

// Float convolutions whose taps often fall in the padding, as with a large dilation. The output is
// cut into regions whose windows have the same taps inside the input, and only those are
// multiplied.
namespace tegula::cpu {

bool suits_regions(const Convolution& op, const Graph& graph, const Node& node);
HostKernel by_regions(const Convolution& op, const Site& site);

}  // namespace tegula::cpu
