#pragma once

#include "backends/cpu/job.h"

// The primitives that have kernels of their own here, for some types at least; backends/plain has
// the rest.
namespace tegula::cpu {

Status check(const Convolution& op, const Graph& graph, const Node& node);

HostKernel prepare(const Binary& op, const Job& job);
HostKernel prepare(const Convert& op, const Job& job);
HostKernel prepare(const Convolution& op, const Job& job);
HostKernel prepare(const Lookup& op, const Job& job);
HostKernel prepare(const MatMul& op, const Job& job);
HostKernel prepare(const Pool& op, const Job& job);
HostKernel prepare(const Reduce& op, const Job& job);
HostKernel prepare(const Resize& op, const Job& job);
HostKernel prepare(const Softmax& op, const Job& job);
HostKernel prepare(const StridedCopy& op, const Job& job);
HostKernel prepare(const TopK& op, const Job& job);
HostKernel prepare(const Unary& op, const Job& job);

}  // namespace tegula::cpu
