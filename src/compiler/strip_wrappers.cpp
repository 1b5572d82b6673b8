#include <algorithm>
#include <utility>

#include "compiler/passes.h"
#include "graph/input_pixels.h"
#include "graph/picture_axes.h"

namespace tegula {
namespace {

bool converts(const Graph& graph, const Node& node) {
  const std::string& op = graph.layers[node.layer].op;
  return op == "QUANTIZE" || op == "DEQUANTIZE" ||
         (op.ends_with("uantizeLinear") && std::holds_alternative<Convert>(node.op));
}

struct Uses {
  const Node* maker = nullptr;
  const Node* last_reader = nullptr;
  int64_t readers = 0;
  int64_t ports = 0;
  bool is_next_state = false;
};

std::vector<Uses> uses_in(const Graph& graph) {
  std::vector<Uses> uses(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.outputs) uses[id].maker = &node;
    for (const TensorId id : node.inputs) {
      if (std::exchange(uses[id].last_reader, &node) != &node) ++uses[id].readers;
    }
  }
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ports) ++uses[id].ports;
  }
  for (const State& state : graph.states) uses[state.next].is_next_state = true;
  return uses;
}

}  // namespace

void strip_wrappers(Graph& graph) {
  std::vector<Uses> uses = uses_in(graph);
  std::vector<bool> loses_maker(graph.tensors.size());

  // The int8 tensor on the inner side takes the place and the names of the outer one.
  const auto strip = [&](const Node& wrapper, TensorId& outer, TensorId inner) {
    if (!converts(graph, wrapper) || wrapper.outputs.size() > 1 ||
        uses[wrapper.outputs[0]].is_next_state || graph.tensors[outer].type == DType::kInt8 ||
        graph.tensors[inner].type != DType::kInt8 || uses[outer].ports > 1 ||
        uses[inner].ports > 0) {
      return;
    }
    graph.tensors[inner].name = graph.tensors[outer].name;
    graph.tensors[inner].alias = graph.tensors[outer].alias;
    outer = inner;
    ++uses[inner].ports;
    loses_maker[wrapper.outputs[0]] = true;
  };
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    TensorId& input = graph.inputs[i];
    const Uses own = uses[input];
    if (own.readers != 1 || !converts(graph, *own.last_reader)) continue;
    // A picture must still give what it did through the wrapper.
    if (picture_axes(graph.tensors[input].shape)) {
      set_pixel_convention(graph, i, pixel_convention_of(graph, i));
    }
    strip(*own.last_reader, input, own.last_reader->outputs[0]);
  }
  for (TensorId& output : graph.outputs) {
    const Uses own = uses[output];
    if (own.maker != nullptr && own.readers == 0) strip(*own.maker, output, own.maker->inputs[0]);
  }
  std::erase_if(graph.nodes,
                [&](const Node& node) -> bool { return loses_maker[node.outputs[0]]; });
}

}  // namespace tegula
