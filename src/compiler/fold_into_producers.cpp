#include <algorithm>

#include "compiler/passes.h"
#include "graph/kinds.h"

namespace tegula {
namespace {

Clamp* clamp_in(Primitive& op) {
  return std::visit(
      [](auto& own) -> Clamp* {
        if constexpr (requires { own.clamp; }) return &own.clamp;
        return nullptr;
      },
      op);
}

// The range that the node holds its input to, if that is all that it does.
std::optional<Clamp> as_clamp(const Graph& graph, const Node& node) {
  if (const auto* unary = std::get_if<Unary>(&node.op)) {
    return unary->kind == Unary::Kind::kIdentity ? std::optional(unary->clamp) : std::nullopt;
  }
  if (const auto* binary = std::get_if<Binary>(&node.op)) {
    const Tensor& other = graph.input(node, graph.input(node).is_constant() ? 0 : 1);
    if (other.type != DType::kFloat32 || other.data.size() != sizeof(float) ||
        binary->clamp.low > -INFINITY || binary->clamp.high < INFINITY)
      return std::nullopt;
    const float limit = other.data.as<float>()[0];
    // A clamp passes NaN on, where this node would give its limit.
    const bool drops_nan = binary->only_compares && !graph.input(node).is_constant();
    if (std::isnan(limit) || drops_nan) return std::nullopt;
    if (binary->kind == Binary::Kind::kMaximum) return Clamp{.low = limit};
    return binary->kind == Binary::Kind::kMinimum ? std::optional(Clamp{.high = limit})
                                                  : std::nullopt;
  }
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  if (!std::holds_alternative<Lookup>(node.op) || input.type != DType::kInt8 ||
      output.type != DType::kInt8 || input.scale != output.scale ||
      input.zero_point != output.zero_point) {
    return std::nullopt;
  }
  const std::span table = graph.input(node, 1).data.as<int8_t>();
  for (int bits = 0; bits < 256; ++bits) {
    if (table[bits] != std::min(std::max(static_cast<int8_t>(bits), table[128]), table[127]))
      return std::nullopt;
  }
  return Clamp{static_cast<float>(table[128]), static_cast<float>(table[127])};
}

// `x * gain + offset` for floats whose first axis has one gain and one offset per position. A
// transposed matrix stays a transposition of the rescaled one, since that is faster to pack.
Constant rescaled(const Constant& constant, std::span<const float> gains,
                  std::span<const float> offsets) {
  const int64_t channels = std::ssize(gains);
  const int64_t depth = std::ssize(constant) / int64_t{sizeof(float)} / channels;
  const bool is_transposed = is_transposed_matrix(constant, channels, depth);
  const Bytes old = (is_transposed ? constant.sources()[0] : constant).decoded();
  const Bytes fresh = make_bytes(std::ssize(old), [&](uint8_t* bytes) {
    const float* from = old.as<float>().data();
    auto* to = reinterpret_cast<float*>(bytes);
    for (int64_t row = 0; row < (is_transposed ? depth : channels); ++row) {
      if (is_transposed) {
        for (int64_t i = 0; i < channels; ++i) *to++ = *from++ * gains[i] + offsets[i];
      } else {
        for (int64_t i = 0; i < depth; ++i) *to++ = *from++ * gains[row] + offsets[row];
      }
    }
  });
  return is_transposed ? *Constant::derive(*constant.recipe(), {fresh}) : fresh;
}

class Folder {
 public:
  Folder(Graph& graph, Folding folding)
      : graph_(graph),
        folding_(folding),
        makers_(graph.tensors.size()),
        origins_(graph.tensors.size()),
        is_folded_(graph.tensors.size()),
        uses_(uses_by_tensor(graph)),
        nodes_in_layer_(nodes_by_layer(graph)) {}

  void run() {
    for (Node& node : graph_.nodes) {
      makers_[node.outputs[0]] = &node;
      origins_[node.outputs[0]] =
          std::holds_alternative<Reshape>(node.op) ? origin_of(node.inputs[0]) : &node;
      if (fold(node, 0) || node.inputs.size() != 2 || fold(node, 1)) continue;
      if (folding_ == Folding::kForQuantizing) make_convolution(node);
    }
    std::erase_if(graph_.nodes, [](const Node& node) { return node.outputs.empty(); });
    std::erase_if(graph_.composites,
                  [&](const Composite& own) -> bool { return is_folded_[own.output]; });
  }

 private:
  // The node that computes the tensor, through reshapes, if nothing else reads any on the way.
  Node* origin_of(TensorId id) const {
    return graph_.tensors[id].is_constant() || uses_[id] != 1 ? nullptr : origins_[id];
  }

  bool fold(Node& node, size_t side) {
    const TensorId input = node.inputs[side];
    if (origin_of(input) == nullptr) return false;
    Node& maker = *origin_of(input);
    Clamp* own = clamp_in(maker.op);
    if (own == nullptr || graph_.output(node).shape != graph_.input(node, side).shape ||
        graph_.output(node).zero_point != graph_.output(maker).zero_point) {
      return false;
    }
    std::optional<Clamp> range = as_clamp(graph_, node);
    if (const auto* binary = std::get_if<Binary>(&maker.op);
        binary != nullptr && graph_.output(maker).type != DType::kFloat32 &&
        (!binary->scaling || !is_basic_arithmetic(binary->kind) || binary->chooses_a_value())) {
      return false;
    }
    if (!range && folding_ != Folding::kClamps && own->low == -INFINITY && own->high == INFINITY)
      range = fold_constant(maker, node, side);
    if (!range) return false;
    *own = {std::clamp(own->low, range->low, range->high),
            std::clamp(own->high, range->low, range->high)};

    // What lies between no longer holds the source's tensors of those names.
    for (TensorId id = input; !is_folded_[id]; id = makers_[id]->inputs[0]) {
      is_folded_[id] = true;
      graph_.tensors[id].name = "";
      if (makers_[id] == &maker) break;
    }
    const TensorId output = node.outputs[0];
    makers_[input]->outputs = std::exchange(node.outputs, {});
    makers_[output] = makers_[input];
    origins_[output] = &maker;
    if (--nodes_in_layer_[node.layer] == 0) graph_.layers[node.layer].fused_into = maker.layer;
    return true;
  }

  void make_convolution(Node& node) {
    const size_t side = graph_.input(node).is_constant() ? 1 : 0;
    const Shape shape = graph_.output(node).shape;
    if (!std::holds_alternative<Binary>(node.op) || shape.size() != 4 ||
        shape != graph_.input(node, side).shape || !graph_.input(node, 1 - side).is_constant() ||
        graph_.input(node, 1 - side).elements() == 1) {
      return;
    }
    const auto all = [&](float value, Shape own) {
      graph_.tensors.push_back({.type = DType::kFloat32,
                                .shape = std::move(own),
                                .data = Bytes(std::vector(shape[3], value))});
      return static_cast<TensorId>(graph_.tensors.size() - 1);
    };
    Node identity{{},
                  {node.inputs[side], all(1, {shape[3], 1, 1, 1}), all(0, {shape[3]})},
                  node.outputs,
                  node.layer};
    if (const std::optional<Clamp> range = fold_constant(identity, node, side)) {
      identity.op = Convolution{.groups = shape[3], .clamp = *range};
      node = identity;
    }
  }

  // Moves arithmetic with one constant per channel into the weights and bias. Gives its clamp.
  std::optional<Clamp> fold_constant(Node& convolution, const Node& node, size_t side) {
    using enum Binary::Kind;
    const auto* binary = std::get_if<Binary>(&node.op);
    if (binary == nullptr || !is_one_of(binary->kind, {kAdd, kSubtract, kMultiply, kDivide}) ||
        (binary->kind == kDivide && side == 1) ||
        !std::holds_alternative<Convolution>(convolution.op) ||
        graph_.output(node).type != DType::kFloat32) {
      return std::nullopt;
    }
    const Tensor& other = graph_.input(node, 1 - side);
    const int64_t channels = graph_.output(convolution).channels();
    if (other.elements() != 1 && other.elements() != channels) return std::nullopt;
    const std::span values = other.data.as<float>();
    if (!other.is_constant() ||
        !std::ranges::all_of(
            values, [&](float v) { return std::isfinite(binary->kind == kDivide ? 1 / v : v); }) ||
        (values.size() != 1 && (other.elements() != channels || other.channels() != channels))) {
      return std::nullopt;
    }
    const bool scales = binary->kind == kMultiply || binary->kind == kDivide;
    const auto rewrite = [&](size_t input, bool is_bias) {
      Tensor tensor = graph_.input(convolution, input);
      std::vector<float> gains;
      std::vector<float> offsets;
      for (int64_t channel = 0; channel < channels; ++channel) {
        const float value = values[channel % values.size()];
        gains.push_back(binary->kind == kMultiply                ? value
                        : binary->kind == kDivide                ? 1 / value
                        : binary->kind == kSubtract && side == 1 ? -1
                                                                 : 1);
        offsets.push_back(!is_bias || scales                       ? 0
                          : binary->kind == kSubtract && side == 0 ? -value
                                                                   : value);
      }
      tensor.data = rescaled(tensor.data, gains, offsets);
      // The old weights go now if nothing else has them, so that not all are ever held twice.
      const TensorId former = convolution.inputs[input];
      if (former >= uses_.size() || --uses_[former] == 0) graph_.tensors[former].data = {};
      convolution.inputs[input] = graph_.tensors.size();
      graph_.tensors.push_back(std::move(tensor));
    };
    if (scales || (binary->kind == kSubtract && side == 1)) rewrite(1, false);
    rewrite(2, true);
    return binary->clamp;
  }

  Graph& graph_;
  Folding folding_;
  std::vector<Node*> makers_;
  std::vector<Node*> origins_;
  std::vector<bool> is_folded_;
  std::vector<int64_t> uses_;
  std::vector<int64_t> nodes_in_layer_;
};

}  // namespace

void fold_into_producers(Graph& graph, Folding folding) { Folder(graph, folding).run(); }

}  // namespace tegula
