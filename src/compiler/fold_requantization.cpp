#include <algorithm>

#include "compiler/passes.h"
#include "graph/quantization.h"

namespace tegula {
namespace {

// Of a step of the result, which rounding an offset to the sums' scale may cost.
constexpr double kMostOffsetError = 1.0 / 32;

// What the nodes after a convolution make of its sums: `sum * gain + offset`, by channel, clamped.
class Tail {
 public:
  Tail(const Graph& graph, int64_t channels)
      : graph_(graph), gains_(channels, 1), offsets_(channels) {}

  // Whether the node, which reads the tensor, is more of that.
  bool extend(const Node& node, TensorId input) {
    if (std::holds_alternative<Reshape>(node.op)) return true;
    if (graph_.output(node).type != DType::kFloat32) return false;
    if (const auto* convert = std::get_if<Convert>(&node.op)) return convert->casts();
    if (const auto* unary = std::get_if<Unary>(&node.op))
      return unary->kind == Unary::Kind::kIdentity && narrow(unary->clamp);
    const auto* binary = std::get_if<Binary>(&node.op);
    if (binary == nullptr || std::isfinite(clamp_.low) || std::isfinite(clamp_.high)) return false;
    const bool is_first = node.inputs[0] == input;
    return join(binary->kind, is_first, graph_.input(node, is_first ? 1 : 0)) &&
           graph_.output(node).elements() == graph_.tensors[input].elements() &&
           narrow(binary->clamp);
  }

  // The convolution that gives the quantized tensor, with its bias. Nothing if that would differ.
  std::optional<std::pair<Convolution, std::vector<int32_t>>> ending_in(const Tensor& result,
                                                                        Convolution op) const {
    std::vector<int32_t> bias;
    op.rounding = Rounding::kFloat32;
    for (size_t i = 0; i < gains_.size(); ++i) {
      const double whole = std::nearbyint(offsets_[i] / gains_[i]);
      const auto gain = static_cast<float>(gains_[i] / result.scale);
      if (!std::isnormal(gain) || !(std::abs(whole) <= INT32_MAX / 2) ||
          std::abs(whole * gains_[i] - offsets_[i]) > kMostOffsetError * result.scale)
        return std::nullopt;
      bias.push_back(static_cast<int32_t>(whole));
      op.multipliers[i] = float32_multiplier(gain);
    }
    const auto stored = [&](float limit) {
      return std::clamp(
          std::nearbyint(limit / result.scale) + static_cast<float>(result.zero_point), -128.0F,
          127.0F);
    };
    op.clamp = {stored(clamp_.low), stored(clamp_.high)};
    return std::pair{std::move(op), std::move(bias)};
  }

 private:
  bool narrow(Clamp range) {
    clamp_ = {std::clamp(clamp_.low, range.low, range.high),
              std::clamp(clamp_.high, range.low, range.high)};
    return true;
  }

  bool join(Binary::Kind kind, bool is_first, const Tensor& other) {
    using enum Binary::Kind;
    const int64_t channels = std::ssize(gains_);
    const bool is_by_channel =
        other.elements() == 1 || (other.elements() == channels && other.channels() == channels);
    if (!other.is_constant() || !is_by_channel ||
        !(is_one_of(kind, {kAdd, kMultiply}) ||
          (is_first && is_one_of(kind, {kSubtract, kDivide}))))
      return false;
    const Bytes values = other.data.decoded();
    for (int64_t i = 0; i < channels; ++i) {
      const double value = values.as<float>()[i % other.elements()];
      const double factor = kind == kMultiply ? value : kind == kDivide ? 1 / value : 1;
      gains_[i] *= factor;
      offsets_[i] = offsets_[i] * factor + (kind == kAdd ? value : kind == kSubtract ? -value : 0);
    }
    return true;
  }

  const Graph& graph_;
  std::vector<double> gains_, offsets_;
  Clamp clamp_;
};

bool gives_plain_sums(const Graph& graph, const Node& node) {
  const auto* op = std::get_if<Convolution>(&node.op);
  if (op == nullptr || graph.input(node).type != DType::kInt8 ||
      graph.output(node).type != DType::kInt32 || graph.layers[node.layer].has_dynamic_scales)
    return false;
  return keeps_sums(*op) && std::ranges::none_of(graph.input(node, 2).data.span(), std::identity());
}

class Requantizer {
 public:
  explicit Requantizer(Graph& graph)
      : graph_(graph),
        readers_(graph.tensors.size()),
        uses_(uses_by_tensor(graph)),
        nodes_in_layer_(nodes_by_layer(graph)) {
    for (Node& node : graph.nodes) {
      for (const TensorId id : node.inputs) readers_[id] = &node;
    }
  }

  void fold(Node& convolution) {
    Tail tail(graph_, graph_.output(convolution).channels());
    std::vector<Node*> chain;
    for (TensorId id = convolution.outputs[0]; uses_[id] == 1 && readers_[id] != nullptr;
         id = chain.back()->outputs[0]) {
      const Node& node = *chain.emplace_back(readers_[id]);
      const auto* convert = std::get_if<Convert>(&node.op);
      if (convert != nullptr && convert->kind == Convert::Kind::kQuantizeToEven &&
          graph_.output(node).type == DType::kInt8)
        return replace(convolution, chain, tail);
      if (!tail.extend(node, id)) return;
    }
  }

 private:
  // The first node of the chain stays, to give the result its shape.
  void replace(Node& convolution, std::span<Node* const> chain, const Tail& tail) {
    const TensorId result = chain.back()->outputs[0];
    const Tensor like = graph_.tensors[result];
    auto whole = tail.ending_in(like, std::get<Convolution>(convolution.op));
    if (!whole || chain[0]->layer != convolution.layer) return;
    convolution.op = std::move(whole->first);
    convolution.inputs[2] = graph_.tensors.size();
    graph_.tensors.push_back({.type = DType::kInt32,
                              .shape = {std::ssize(whole->second)},
                              .data = Bytes(std::move(whole->second))});
    Tensor& sums = graph_.tensors[convolution.outputs[0]];
    std::tie(sums.type, sums.scale, sums.zero_point) =
        std::tie(like.type, like.scale, like.zero_point);
    *chain[0] = {Reshape{like.shape}, convolution.outputs, {result}, convolution.layer};
    for (Node* node : chain.subspan(1)) {
      node->outputs.clear();
      if (--nodes_in_layer_[node->layer] == 0)
        graph_.layers[node->layer].fused_into = convolution.layer;
    }
  }

  Graph& graph_;
  std::vector<Node*> readers_;
  std::vector<int64_t> uses_;
  std::vector<int64_t> nodes_in_layer_;
};

}  // namespace

void fold_requantization(Graph& graph) {
  std::optional<Requantizer> requantizer;
  for (Node& node : graph.nodes) {
    if (node.outputs.empty() || !gives_plain_sums(graph, node)) continue;
    (requantizer ? *requantizer : requantizer.emplace(graph)).fold(node);
  }
  std::erase_if(graph.nodes, [](const Node& node) { return node.outputs.empty(); });
}

}  // namespace tegula
