#include "import/onnx/input_scales.h"

namespace tegula::onnx {

void set_input_scales(Graph& graph, std::span<const ScaledRead> reads) {
  std::vector<std::optional<ScaledRead>> shared(graph.tensors.size());
  const auto add = [&](TensorId id, const ScaledRead& read) {
    const bool agrees = !shared[id] || (shared[id]->scale == read.scale &&
                                        shared[id]->zero_point == read.zero_point);
    shared[id] = agrees ? read : ScaledRead();
  };
  for (const ScaledRead& read : reads) add(read.tensor, read);
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const std::optional<ScaledRead> read = shared[node->outputs[0]];
    if (!read) continue;
    if (std::holds_alternative<Gather>(node->op)) add(node->inputs[0], *read);
    if (std::holds_alternative<Reshape>(node->op) ||
        std::holds_alternative<StridedCopy>(node->op)) {
      for (const TensorId id : node->inputs) add(id, *read);
    }
  }
  for (const TensorId id : graph.inputs) {
    const ScaledRead read = shared[id].value_or(ScaledRead());
    graph.tensors[id].scale = read.scale;
    graph.tensors[id].zero_point = read.zero_point;
  }
}

}  // namespace tegula::onnx
