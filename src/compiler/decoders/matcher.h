#pragma once

#include "compiler/editor.h"

namespace tegula {

/// Looks back from a tensor for the float arithmetic that made it.
class Matcher {
 public:
  Matcher(const Graph& graph, const Editor& editor) : graph_(graph), editor_(editor) {}

  /// The tensor that it only renames. `reshapes` lets the shape differ.
  TensorId origin(TensorId id, bool reshapes = false) const {
    for (const Node* node = editor_.maker_of(id);
         node != nullptr && std::holds_alternative<Reshape>(node->op) &&
         (reshapes || graph_.input(*node).shape == graph_.tensors[id].shape);
         node = editor_.maker_of(id))
      id = node->inputs[0];
    return id;
  }

  /// Null unless it is an `Op`, of that kind if one is given, and with no clamp.
  template <typename Op, typename... Kind>
  const Node* maker(TensorId id, Kind... kind) const {
    const Node* node = editor_.maker_of(origin(id));
    const Op* op = node != nullptr ? std::get_if<Op>(&node->op) : nullptr;
    if (op == nullptr || graph_.input(*node, node->inputs.size() - 1).type != DType::kFloat32)
      return nullptr;
    if constexpr (requires { op->clamp; }) {
      if (!is_open(op->clamp)) return nullptr;
    }
    if constexpr (sizeof...(kind) > 0) {
      if (((op->kind != kind) && ...)) return nullptr;
    }
    return node;
  }

  /// The value of a float constant whose elements are all the same one.
  std::optional<float> number(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    if (!tensor.is_constant() || tensor.type != DType::kFloat32) return std::nullopt;
    const Constant* data = &tensor.data;
    while (data->recipe() != nullptr && std::holds_alternative<Rearranged>(*data->recipe()))
      data = data->sources().data();
    if (data->size() > kMostCompared) return std::nullopt;
    const Bytes bytes = data->decoded();
    const std::span values = bytes.as<float>();
    if (std::ranges::count(values, values[0]) < std::ssize(values)) return std::nullopt;
    return values[0];
  }

  /// What it is a multiple of, in the same shape, and by what factor.
  std::optional<std::pair<TensorId, float>> as_multiple(TensorId id) const {
    const Node* node = maker<Binary>(id, Binary::Kind::kMultiply, Binary::Kind::kDivide);
    const bool divides = is_kind<Binary>(node, Binary::Kind::kDivide);
    for (size_t side = 0; node != nullptr && side < (divides ? 1 : 2); ++side) {
      const std::optional<float> factor = number(node->inputs[1 - side]);
      if (factor && graph_.input(*node, side).elements() == graph_.output(*node).elements())
        return std::pair{node->inputs[side], divides ? 1 / *factor : *factor};
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t kMostCompared = 4096;

  const Graph& graph_;
  const Editor& editor_;
};

}  // namespace tegula
