#include "backends/cpu/cpu.h"

#include "backends/cpu/ops/ops.h"
#include "backends/plain/ops.h"

namespace tegula::cpu {

Status check(const Graph& graph, const Node& node) {
  const auto* convolution = std::get_if<Convolution>(&node.op);
  return convolution != nullptr ? check(*convolution, graph, node) : Status();
}

HostKernel prepare(const Graph& graph, const Node& node, WeightStore& store) {
  return std::visit(
      [&]<typename Op>(const Op& op) {
        if constexpr (plain::Shared<Op>) {
          return plain::prepare(op, graph, node);
        } else if constexpr (std::is_same_v<Op, Convolution>) {
          return prepare(op, graph, node, store);
        } else {
          return prepare(op, graph, node);
        }
      },
      node.op);
}

}  // namespace tegula::cpu
