#include <algorithm>

#include "compiler/passes.h"

namespace tegula {
namespace {

bool converts(const Graph& graph, const Node& node) {
  const std::string& op = graph.layers[node.layer].op;
  return op == "QUANTIZE" || op == "DEQUANTIZE" ||
         (op.ends_with("uantizeLinear") && std::holds_alternative<Convert>(node.op));
}

bool reads(const Node& node, TensorId id) { return std::ranges::count(node.inputs, id) > 0; }

bool is_on_border(const Graph& graph, TensorId id) {
  return std::ranges::count(graph.inputs, id) + std::ranges::count(graph.outputs, id) > 0;
}

// The int8 tensor on the inner side takes the place and the names of the outer one.
void remove(Graph& graph, std::vector<Node>::iterator wrapper, TensorId& outer, TensorId inner) {
  if (graph.tensors[outer].type == DType::kInt8 || graph.tensors[inner].type != DType::kInt8 ||
      is_on_border(graph, inner)) {
    return;
  }
  graph.tensors[inner].name = graph.tensors[outer].name;
  graph.tensors[inner].alias = graph.tensors[outer].alias;
  outer = inner;
  graph.nodes.erase(wrapper);
}

}  // namespace

void strip_wrappers(Graph& graph) {
  for (TensorId& input : graph.inputs) {
    const auto is_reader = [&](const Node& node) { return reads(node, input); };
    const auto wrapper = std::ranges::find_if(graph.nodes, is_reader);
    if (std::ranges::count_if(graph.nodes, is_reader) == 1 && converts(graph, *wrapper) &&
        std::ranges::count(graph.outputs, input) == 0) {
      remove(graph, wrapper, input, wrapper->outputs[0]);
    }
  }
  for (TensorId& output : graph.outputs) {
    const auto wrapper = std::ranges::find_if(
        graph.nodes, [&](const Node& node) { return node.outputs[0] == output; });
    if (wrapper != graph.nodes.end() && converts(graph, *wrapper) &&
        std::ranges::count(graph.outputs, output) == 1 &&
        std::ranges::none_of(graph.nodes, [&](const Node& node) { return reads(node, output); })) {
      remove(graph, wrapper, output, wrapper->inputs[0]);
    }
  }
}

}  // namespace tegula
