#include "graph/needed.h"

#include <algorithm>

namespace tegula {

void remove_unneeded_nodes(Graph& graph) {
  std::vector<bool> is_needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) is_needed[id] = true;
  for (const State& state : graph.states) is_needed[state.next] = true;
  const auto is_idle = [&](const Node& node) {
    return std::ranges::none_of(node.outputs, [&](TensorId id) -> bool { return is_needed[id]; });
  };
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (is_idle(*node)) continue;
    for (const TensorId id : node->inputs) is_needed[id] = true;
  }
  std::erase_if(graph.nodes, is_idle);
}

}  // namespace tegula
