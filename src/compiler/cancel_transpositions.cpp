#include <numeric>

#include "compiler/passes.h"

namespace tegula {
namespace {

// The order that the node gives its input's axes, if that is all that it does.
const Shape* order_of(const Graph& graph, const Node& node) {
  const auto* copy = std::get_if<StridedCopy>(&node.op);
  if (copy == nullptr || copy->boxes.size() != 1) return nullptr;
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  const StridedCopy::Box& box = copy->boxes[0];
  if (box.size != copy->shape || input.scale != output.scale ||
      input.zero_point != output.zero_point || input.is_unsigned != output.is_unsigned) {
    return nullptr;
  }
  for (size_t axis = 0; axis < box.size.size(); ++axis) {
    if (box.source_step[axis] != 1 || box.size[axis] != input.shape[copy->source_axes[axis]])
      return nullptr;
  }
  return &copy->source_axes;
}

bool undoes(const Shape& second, const Shape& first) {
  for (int64_t axis = 0; axis < std::ssize(second); ++axis) {
    if (first[second[axis]] != axis) return false;
  }
  return true;
}

}  // namespace

void cancel_transpositions(Graph& graph) {
  const std::vector<int64_t> nodes_in_layer = nodes_by_layer(graph);
  std::vector<const Node*> transposer_of(graph.tensors.size());
  std::vector<TensorId> original(graph.tensors.size());
  std::iota(original.begin(), original.end(), 0);
  std::vector<bool> is_bypassed(graph.tensors.size());

  for (Node& node : graph.nodes) {
    for (TensorId& id : node.inputs) id = original[id];
    const Shape* order = order_of(graph, node);
    // A layer that does more must still give its own output, for dumps.
    if (order == nullptr || nodes_in_layer[node.layer] > 1) continue;
    const TensorId output = node.outputs[0];
    const Node* first = transposer_of[node.inputs[0]];
    if (first == nullptr || !undoes(*order, *order_of(graph, *first))) {
      transposer_of[output] = &node;
      continue;
    }
    is_bypassed[node.inputs[0]] = is_bypassed[output] = true;
    original[output] = first->inputs[0];
    // It stays only where it makes an output or a state.
    node.op = Reshape{graph.output(node).shape};
    node.inputs = first->inputs;
  }

  const std::vector<int64_t> last = last_uses(graph);
  std::erase_if(graph.nodes, [&](const Node& node) {
    return is_bypassed[node.outputs[0]] && last[node.outputs[0]] < 0;
  });
}

}  // namespace tegula
