#include "compiler/passes.h"

namespace tegula {

void prune_tensors(Graph& graph) {
  std::vector<Tensor> kept;
  std::vector<std::optional<TensorId>> new_ids(graph.tensors.size());
  const auto renumber = [&](std::vector<TensorId>& ids) {
    for (TensorId& id : ids) {
      if (!new_ids[id]) {
        new_ids[id] = kept.size();
        kept.push_back(std::move(graph.tensors[id]));
      }
      id = *new_ids[id];
    }
  };
  renumber(graph.inputs);
  for (Node& node : graph.nodes) {
    renumber(node.inputs);
    renumber(node.outputs);
  }
  renumber(graph.outputs);
  for (State& state : graph.states) {
    std::vector<TensorId> ids = {state.current, state.next};
    renumber(ids);
    state.current = ids[0];
    state.next = ids[1];
  }
  // Their tensors are those of their nodes.
  for (Composite& composite : graph.composites) {
    renumber(composite.inputs);
    composite.output = *new_ids[composite.output];
  }
  graph.tensors = std::move(kept);
}

}  // namespace tegula
