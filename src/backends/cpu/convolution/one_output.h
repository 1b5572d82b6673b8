#pragma once

#include "backends/cpu/site.h"

// Float convolutions as their definition reads, for the NaNs and infinities that the fast kernels
// would get wrong.
namespace tegula::cpu {

struct OutputPlace {
  int64_t image, y, x, channel;
};

/// One output, before its clamp.
float one_output(const Graph& graph, const Node& convolution, const float* input, OutputPlace at);

HostKernel output_by_output(const Convolution& op, const Site& site);

}  // namespace tegula::cpu
