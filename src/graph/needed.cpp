#include "graph/needed.h"

namespace tegula {

void remove_unneeded_nodes(Graph& graph) {
  std::vector<bool> is_needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) is_needed[id] = true;
  for (const State& state : graph.states) is_needed[state.next] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!is_needed[node->outputs[0]]) continue;
    for (const TensorId id : node->inputs) is_needed[id] = true;
  }
  std::erase_if(graph.nodes, [&](const Node& node) { return !is_needed[node.outputs[0]]; });
}

}  // namespace tegula
