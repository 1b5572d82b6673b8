#include "backends/reference/reference.h"

#include "backends/reference/ops/ops.h"
#include "base/overloaded.h"

namespace tegula::reference {

HostKernel prepare(const Graph& graph, const Node& node, WeightStore& /*store*/) {
  return std::visit(Overloaded{[&](const Reshape&) { return prepare_reshape(graph, node); },
                               [&](const auto& op) {
                                 return HostKernel{[&op, &graph, &node](const Frame& frame) {
                                   run(op, graph, node, frame);
                                 }};
                               }},
                    node.op);
}

}  // namespace tegula::reference
