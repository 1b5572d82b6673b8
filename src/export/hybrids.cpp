#include "export/hybrids.h"

#include "graph/needed.h"
#include "graph/quantization.h"

namespace tegula::exporting {
namespace {

class Makers {
 public:
  explicit Makers(const Graph& graph) : nodes_(graph.tensors.size()) {
    for (const Node& node : graph.nodes) {
      for (const TensorId id : node.outputs) nodes_[id] = &node;
    }
  }

  // The node that makes that input of `reader`, perhaps through reshapes, if it is an `Op`.
  template <typename Op>
  const Node* of(const Node* reader, size_t input = 0) const {
    const Node* maker = reader != nullptr ? nodes_[reader->inputs[input]] : nullptr;
    while (maker != nullptr && std::holds_alternative<Reshape>(maker->op))
      maker = nodes_[maker->inputs[0]];
    return maker != nullptr && std::holds_alternative<Op>(maker->op) ? maker : nullptr;
  }

 private:
  std::vector<const Node*> nodes_;
};

bool is_product(const Node* node) {
  const auto* op = node != nullptr ? std::get_if<Binary>(&node->op) : nullptr;
  return op != nullptr && op->kind == Binary::Kind::kMultiply;
}

}  // namespace

std::map<TensorId, Hybrid> join_hybrids(Graph& graph) {
  const Makers makers(graph);
  std::map<TensorId, Hybrid> found;
  std::vector<Node> nodes;
  for (const Node& node : graph.nodes) {
    // It ends in sums * (the rows' scales * the weights' scales).
    const Node* last = is_product(&node) ? &node : nullptr;
    const Node* sums = makers.of<Convolution>(makers.of<Convert>(last));
    const Node* gains = makers.of<Binary>(last, 1);
    const Node* rows = makers.of<RowQuantize>(sums);
    if (rows == nullptr || !is_product(gains) || makers.of<RowQuantize>(gains) != rows ||
        !keeps_sums(std::get<Convolution>(sums->op)) || !graph.input(*gains, 1).is_constant() ||
        graph.input(*gains, 1).elements() != graph.output(*sums).channels()) {
      nodes.push_back(node);
      continue;
    }
    const auto floats = [&](Shape shape, Constant data = {}) {
      graph.tensors.push_back(
          {.type = DType::kFloat32, .shape = std::move(shape), .data = std::move(data)});
      return static_cast<TensorId>(graph.tensors.size() - 1);
    };
    const int64_t channels = graph.output(*sums).channels();
    const TensorId input = floats(graph.input(*sums).shape);
    const TensorId bias = floats({channels}, Bytes(std::vector<float>(channels)));
    const TensorId output = floats(graph.output(*sums).shape);
    Convolution op = std::get<Convolution>(sums->op);
    op.clamp = std::get<Binary>(node.op).clamp;
    nodes.push_back({Reshape{graph.tensors[input].shape}, rows->inputs, {input}, node.layer});
    nodes.push_back({op, {input, sums->inputs[1], bias}, {output}, node.layer});
    nodes.push_back({Reshape{graph.output(node).shape}, {output}, node.outputs, node.layer});
    const std::span scales = graph.input(*gains, 1).data.as<float>();
    found[output] = {{scales.begin(), scales.end()},
                     std::get<RowQuantize>(rows->op).is_asymmetric,
                     graph.output(*rows, 1).elements()};
  }
  graph.nodes = std::move(nodes);
  remove_unneeded_nodes(graph);
  return found;
}

}  // namespace tegula::exporting
