#include "backends/kernel_constants.h"
#include "compiler/passes.h"

namespace tegula {
namespace {

// The table of `binary`, whose input `side` is the table `gate` of its other input.
Tensor joined_table(const Graph& graph, const Node& binary, size_t side, const Tensor& gate) {
  const tg_binary rule = scaled_binary(graph, binary);
  const Bytes entries = gate.data.decoded();
  std::vector<int8_t> table;
  for (int bits = 0; bits < 256; ++bits) {
    std::array<int8_t, 2> pair;
    pair[side] = entries.as<int8_t>()[bits];
    pair[1 - side] = static_cast<int8_t>(bits);
    table.push_back(static_cast<int8_t>(tg_binary_apply(&rule, rule.kind, pair[0], pair[1])));
  }
  const Tensor& output = graph.output(binary);
  return {.type = output.type,
          .shape = {256},
          .scale = output.scale,
          .zero_point = output.zero_point,
          .data = Bytes(std::move(table)),
          .is_unsigned = output.is_unsigned};
}

// Makes `node` do the work of `gate` too, if one function of their common input can.
bool take_in(Graph& graph, Node& node, size_t side, const Node& gate) {
  const Binary op = std::get<Binary>(node.op);
  const TensorId input = gate.inputs[0];
  if (const auto* unary = std::get_if<Unary>(&gate.op)) {
    if (unary->kind != Unary::Kind::kLogistic || op.kind != Binary::Kind::kMultiply ||
        unary->clamp.low > -INFINITY || unary->clamp.high < INFINITY)
      return false;
    node.op = Unary{Unary::Kind::kSwish, op.clamp};
    node.inputs = {input};
    return true;
  }
  if (!std::holds_alternative<Lookup>(gate.op) || !op.scaling ||
      graph.input(node).type != DType::kInt8 || graph.output(node).type != DType::kInt8)
    return false;
  graph.tensors.push_back(joined_table(graph, node, side, graph.input(gate, 1)));
  node.op = Lookup{};
  node.inputs = {input, static_cast<TensorId>(graph.tensors.size() - 1)};
  return true;
}

}  // namespace

void fuse_gates(Graph& graph) {
  const std::vector<int64_t> uses = uses_by_tensor(graph);
  std::vector<int64_t> nodes_in_layer = nodes_by_layer(graph);
  std::vector<Node*> makers(graph.tensors.size());
  for (Node& node : graph.nodes) {
    makers[node.outputs[0]] = &node;
    for (size_t side = 0; side < 2 && std::holds_alternative<Binary>(node.op); ++side) {
      Node* const gate = makers[node.inputs[side]];
      if (gate == nullptr || uses[node.inputs[side]] != 1 || gate->inputs.empty() ||
          gate->inputs[0] != node.inputs[1 - side] ||
          (gate->layer != node.layer && nodes_in_layer[gate->layer] > 1) ||
          !take_in(graph, node, side, *gate))
        continue;
      gate->outputs.clear();
      if (--nodes_in_layer[gate->layer] == 0) graph.layers[gate->layer].fused_into = node.layer;
    }
  }
  std::erase_if(graph.nodes, [](const Node& node) { return node.outputs.empty(); });
}

}  // namespace tegula
