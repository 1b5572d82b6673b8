#pragma once

#include <algorithm>

#include "graph/graph.h"
#include "graph/needed.h"

namespace tegula {

/// Goes through a graph's nodes, and lets each be replaced by others. Tensors keep their ids.
class Editor {
 public:
  explicit Editor(Graph& graph) : graph_(graph), old_(graph.nodes), makers_(graph.tensors.size()) {
    for (const Node& node : old_) {
      for (const TensorId id : node.outputs) makers_[id] = &node;
    }
  }

  /// `edit` may add nodes before its own, and may change that one.
  void run(const std::function<void(Node&)>& edit) {
    graph_.nodes.clear();
    for (Node node : old_) {
      layer_ = node.layer;
      edit(node);
      graph_.nodes.push_back(std::move(node));
    }
    remove_unneeded_nodes(graph_);
  }

  /// The same where nodes take over the work of those before them.
  void fuse(const std::function<void(Node&)>& edit) {
    run(edit);
    credit_idle_layers(graph_, old_);
  }

  /// As the graph was. Null for an input, a constant or a new tensor.
  const Node* maker_of(TensorId id) const { return id < makers_.size() ? makers_[id] : nullptr; }

  TensorId put(Tensor tensor) {
    graph_.tensors.push_back(std::move(tensor));
    return static_cast<TensorId>(graph_.tensors.size() - 1);
  }
  TensorId floats(Shape shape, std::vector<float> values) {
    return put(
        {.type = DType::kFloat32, .shape = std::move(shape), .data = Bytes(std::move(values))});
  }
  TensorId add(Primitive op, std::vector<TensorId> inputs, Shape shape,
               DType type = DType::kFloat32) {
    const TensorId id = put({.type = type, .shape = std::move(shape)});
    graph_.nodes.push_back({std::move(op), std::move(inputs), {id}, layer_});
    return id;
  }
  TensorId reshape(TensorId id, const Shape& shape) {
    return graph_.tensors[id].shape == shape
               ? id
               : add(Reshape{shape}, {id}, shape, graph_.tensors[id].type);
  }

 private:
  Graph& graph_;
  const std::vector<Node> old_;
  std::vector<const Node*> makers_;
  LayerId layer_ = 0;
};

/// Whether it is that kind of `Binary`, `Unary` or `Reduce`.
template <typename Op>
bool is_kind(const Node* node, typename Op::Kind kind) {
  const Op* op = node != nullptr ? std::get_if<Op>(&node->op) : nullptr;
  return op != nullptr && op->kind == kind;
}

inline bool is_open(Clamp clamp) { return clamp.low == -INFINITY && clamp.high == INFINITY; }

}  // namespace tegula
