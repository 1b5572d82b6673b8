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

void credit_idle_layers(Graph& graph, std::span<const Node> before) {
  const std::vector<bool> is_busy = layers_with_nodes(graph);
  std::vector<std::optional<LayerId>> readers(graph.tensors.size());
  for (auto node = before.rbegin(); node != before.rend(); ++node) {
    const std::optional<LayerId> owner =
        is_busy[node->layer] ? node->layer : readers[node->outputs[0]];
    if (!owner) continue;
    if (!is_busy[node->layer]) graph.layers[node->layer].fused_into = owner;
    for (const TensorId id : node->inputs) readers[id] = owner;
  }
  for (Layer& layer : graph.layers) {
    if (layer.fused_into && !is_busy[*layer.fused_into])
      layer.fused_into = graph.layers[*layer.fused_into].fused_into;
  }
}

}  // namespace tegula
