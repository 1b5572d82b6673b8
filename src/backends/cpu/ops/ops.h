#pragma once

#include "backends/host_executable.h"

// The primitives that have kernels of their own here; backends/plain has the others.
namespace tegula::cpu {

Status check(const Convolution& op, const Graph& graph, const Node& node);

HostKernel prepare(const Binary& op, const Graph& graph, const Node& node);
HostKernel prepare(const Convolution& op, const Graph& graph, const Node& node, WeightStore& store);
HostKernel prepare(const MatMul& op, const Graph& graph, const Node& node);
HostKernel prepare(const Pool& op, const Graph& graph, const Node& node);
HostKernel prepare(const Reduce& op, const Graph& graph, const Node& node);
HostKernel prepare(const StridedCopy& op, const Graph& graph, const Node& node);

}  // namespace tegula::cpu
