#include "backends/cpu/cpu.h"

#include "backends/cpu/ops/ops.h"
#include "base/overloaded.h"

namespace tegula::cpu {

Status check(const Graph& graph, const Node& node) {
  const auto* convolution = std::get_if<Convolution>(&node.op);
  return convolution != nullptr ? check(*convolution, graph, node) : Status();
}

HostKernel prepare(const Graph& graph, const Node& node, WeightStore& store) {
  return std::visit(
      Overloaded{[&](const Reshape&) { return prepare_reshape(graph, node); },
                 [&](const Convolution& op) { return prepare(op, graph, node, store); },
                 [&](const auto& op) { return prepare(op, graph, node); }},
      node.op);
}

}  // namespace tegula::cpu
