#pragma once

#include "backends/cpu/site.h"

// The primitives that have kernels of their own here, for some types at least; backends/plain has
// the rest.
namespace tegula::cpu {

Status check(const Convolution& op, const Graph& graph, const Node& node);

HostKernel prepare(const Attend& op, const Site& site);
HostKernel prepare(const Binary& op, const Site& site);
HostKernel prepare(const BlockProduct& op, const Site& site);
HostKernel prepare(const BlockRows& op, const Site& site);
HostKernel prepare(const Convert& op, const Site& site);
HostKernel prepare(const Convolution& op, const Site& site);
HostKernel prepare(const Lookup& op, const Site& site);
HostKernel prepare(const MatMul& op, const Site& site);
HostKernel prepare(const Pool& op, const Site& site);
HostKernel prepare(const Recode& op, const Site& site);
HostKernel prepare(const Reduce& op, const Site& site);
HostKernel prepare(const Resize& op, const Site& site);
HostKernel prepare(const Softmax& op, const Site& site);
HostKernel prepare(const StridedCopy& op, const Site& site);
HostKernel prepare(const TopK& op, const Site& site);
HostKernel prepare(const Unary& op, const Site& site);

// For the composites of these names.
HostKernel running_sum(const Graph& graph, const Composite& composite);
HostKernel weighted_rows(const Graph& graph, const Composite& composite);

}  // namespace tegula::cpu
