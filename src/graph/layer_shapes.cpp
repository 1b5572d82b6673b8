#include "graph/layer_shapes.h"

namespace tegula {
namespace {

Shape shape_in_source(const Tensor& tensor) {
  Shape shape = tensor.shape;
  for (size_t i = 0; i < tensor.source_axes.size(); ++i)
    shape[i] = tensor.shape[tensor.source_axes[i]];
  return shape;
}

std::string listed_shapes(const std::vector<Shape>& shapes) {
  std::string text;
  for (const Shape& shape : shapes) text.append(text.empty() ? "" : ", ").append(to_string(shape));
  return text;
}

}  // namespace

std::vector<bool> layer_outputs(const Graph& graph) {
  std::vector<std::optional<LayerId>> makers(graph.tensors.size());
  std::vector<bool> leaves(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.inputs) leaves[id] = leaves[id] || makers[id] != node.layer;
    for (const TensorId id : node.outputs) makers[id] = node.layer;
  }
  for (const TensorId id : graph.outputs) leaves[id] = true;
  return leaves;
}

std::vector<LayerShapes> shapes_by_layer(const Graph& graph) {
  std::vector<LayerShapes> shapes(graph.layers.size());
  // By tensor: the last layer that has made or read it, and whether it leaves its maker.
  std::vector<int64_t> last_layer(graph.tensors.size(), -1);
  std::vector<uint8_t> leaves(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.inputs) {
      if (graph.tensors[id].is_constant() ||
          std::exchange(last_layer[id], node.layer) == node.layer)
        continue;
      shapes[node.layer].inputs.push_back(shape_in_source(graph.tensors[id]));
      leaves[id] = 1;
    }
    for (const TensorId id : node.outputs) last_layer[id] = node.layer;
  }
  for (const TensorId id : graph.outputs) leaves[id] = 1;
  for (const State& state : graph.states) leaves[state.next] = 1;
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.outputs) {
      if (leaves[id] != 0) shapes[node.layer].outputs.push_back(shape_in_source(graph.tensors[id]));
    }
  }
  return shapes;
}

std::string to_string(const LayerShapes& shapes) {
  if (shapes.outputs.empty()) return listed_shapes(shapes.inputs);
  return listed_shapes(shapes.inputs).append(" -> ").append(listed_shapes(shapes.outputs));
}

}  // namespace tegula
