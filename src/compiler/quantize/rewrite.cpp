#include "compiler/quantize/rewrite.h"

#include <map>
#include <numeric>

#include "backends/plain/arithmetic.h"
#include "compiler/quantize/weights.h"
#include "embedded/binary.h"
#include "graph/needed.h"
#include "graph/quantization.h"

namespace tegula::quantize {
namespace {

// A float tensor as a function of one int8 tensor. A chain of such functions is one lookup, which
// rounds once.
struct Curve {
  TensorId source = 0;
  std::array<float, 256> values{};
};

Tensor int8_like(Tensor tensor, Range range) {
  tensor.type = DType::kInt8;
  tensor.alias.clear();
  tensor.scale = range.width() > 0 ? std::max(range.width() / 255, 1e-12F) : 1;
  tensor.zero_point = static_cast<int32_t>(std::lround(-range.low / tensor.scale)) - 128;
  return tensor;
}

Tensor with_steps_of(Tensor tensor, const Tensor& other) {
  tensor.scale = other.scale;
  tensor.zero_point = other.zero_point;
  return tensor;
}

Clamp in_steps(Clamp clamp, const Tensor& like) {
  return {static_cast<float>(steps_of(clamp.low, like)),
          static_cast<float>(steps_of(clamp.high, like))};
}

Multiplier multiplier(double real) { return to_multiplier(std::min(real, 0x1p30)); }

class Rewriter {
 public:
  Rewriter(const Graph& source, const Choices& choices, std::span<const Statistics> statistics)
      : source_(source),
        choices_(choices),
        statistics_(statistics),
        graph_(source),
        counterparts_(source.tensors.size()),
        has_floats_(source.tensors.size(), true),
        made_in_(source.tensors.size()) {
    graph_.nodes.clear();
    graph_.layers.clear();
    std::iota(counterparts_.begin(), counterparts_.end(), 0);
  }

  Int8Graph run() && {
    std::vector<LayerId> new_ids;
    auto node = source_.nodes.begin();
    for (layer_ = 0; layer_ < source_.layers.size(); ++layer_) {
      for (; node != source_.nodes.end() && node->layer == layer_; ++node) add(*node);
      new_ids.push_back(graph_.layers.size());
      flush(source_.layers[layer_], pending_);
    }
    for (Layer& layer : graph_.layers) {
      if (layer.fused_into) layer.fused_into = new_ids[*layer.fused_into];
    }
    for (const TensorId id : graph_.outputs) need_floats(id);
    for (const State& state : graph_.states) need_floats(state.next);
    remove_unneeded_nodes(graph_);
    return {std::move(graph_), std::move(counterparts_)};
  }

 private:
  void add(const Node& node) {
    const TensorId id = node.outputs[0];
    for (const TensorId each : node.outputs) made_in_[each] = layer_;
    if (const auto* convert = std::get_if<Convert>(&node.op);
        convert != nullptr && convert->quantizes() && source_.tensors[id].type == DType::kInt8 &&
        choices_.is_int8[node.inputs[0]]) {
      look_up(curve_of(node.inputs[0]), source_.tensors[id]);
      pending_.back().outputs = {id};
      return;
    }
    if (!choices_.is_int8[id]) {
      for (const TensorId input : node.inputs) need_floats(input);
      return pending_.push_back(node);
    }
    const Tensor like = int8_like(source_.tensors[id], choices_.ranges[id]);
    if (dequantizes_int8(source_, node)) {
      counterparts_[id] = node.inputs[0];
    } else if (const std::optional<Curve> curve = curve_through(node)) {
      counterparts_[id] = look_up(curves_[id] = *curve, like);
    } else {
      counterparts_[id] =
          std::visit([&](const auto& op) { return lower(op, node, like); }, node.op);
    }
    steps_[id] = counterparts_[id];
    has_floats_[id] = false;
  }

  TensorId lower(Convolution op, const Node& node, const Tensor& like) {
    const TensorId input = steps(node.inputs[0]);
    Int8Filter filter = quantize_filter(source_, node, scale(input), statistics_[node.inputs[0]]);
    for (const double sum_scale : filter.sum_scales)
      op.multipliers.push_back(multiplier(sum_scale / like.scale));
    op.clamp = in_steps(op.clamp, like);
    op.rounding = Rounding::kTwice;
    return emit(op, {input, put(std::move(filter.weights)), put(std::move(filter.bias))}, like);
  }

  TensorId lower(const MatMul& /*op*/, const Node& node, const Tensor& like) {
    const std::vector both = {steps(node.inputs[0]), steps(node.inputs[1])};
    return emit(MatMul{multiplier(double{scale(both[0])} * scale(both[1]) / like.scale)}, both,
                like);
  }

  TensorId lower(Binary op, const Node& node, const Tensor& like) {
    using enum Binary::Kind;
    op.clamp = in_steps(op.clamp, like);
    if (op.kind == kMaximum || op.kind == kMinimum) {
      const std::vector both = {steps_like(node.inputs[0], like), steps_like(node.inputs[1], like)};
      return emit(op, both, like);
    }
    const std::vector both = {steps(node.inputs[0]), steps(node.inputs[1])};
    const double a = scale(both[0]);
    const double b = scale(both[1]);
    const double shared = 2 * std::max(a, b);
    op.scaling =
        op.kind == kAdd || op.kind == kSubtract
            ? Binary::Scaling{TG_MAX_HEADROOM_BITS,
                              {multiplier(a / shared), multiplier(b / shared),
                               multiplier(std::ldexp(shared / like.scale, -TG_MAX_HEADROOM_BITS))}}
            : Binary::Scaling{0, {multiplier(a / like.scale), {}, multiplier(a * b / like.scale)}};
    return emit(op, both, like);
  }

  // An average over a whole map is far smaller than the map's values, and so gets its own scale.
  TensorId lower(Pool op, const Node& node, const Tensor& like) {
    const Shape& shape = source_.input(node).shape;
    if (op.kind == Pool::Kind::kAverage && like.shape[1] * like.shape[2] == 1 &&
        std::isinf(op.clamp.low) && std::isinf(op.clamp.high) &&
        op.window.y.size == op.window.y.before + shape[1] &&
        op.window.x.size == op.window.x.before + shape[2]) {
      return lower(Reduce{.axes = {1, 2}, .kind = Reduce::Kind::kMean}, node, like);
    }
    op.clamp = in_steps(op.clamp, graph_.tensors[steps(node.inputs[0])]);
    return with_same_steps(op, node, like);
  }

  TensorId lower(const Reduce& op, const Node& node, const Tensor& like) {
    if (op.chooses_a_value()) return with_same_steps(op, node, like);
    const TensorId input = steps(node.inputs[0]);
    const int64_t count =
        op.kind == Reduce::Kind::kMean ? source_.input(node).elements() / like.elements() : 1;
    return emit(
        Reduce{op.axes, multiplier(scale(input) / (static_cast<double>(count) * like.scale))},
        {input}, like);
  }

  TensorId lower(const Softmax& op, const Node& node, const Tensor& like) {
    const TensorId input = steps(node.inputs[0]);
    const double to_q26 =
        std::clamp<double>(std::ldexp(double{op.beta} * scale(input), 26), 1, INT32_MAX);
    return emit(Softmax{to_multiplier(to_q26)}, {input},
                with_steps_of(like, {.scale = 1.0F / 256, .zero_point = -128}));
  }

  TensorId lower(Resize op, const Node& node, const Tensor& like) {
    op.arithmetic = Resize::Arithmetic::kFixed;
    for (auto* samples : {&op.rows, &op.columns}) {
      for (Resize::Sample& sample : *samples)
        sample.weight = sample.first == sample.second ? 0 : std::round(1024 * sample.weight);
    }
    return with_same_steps(op, node, like);
  }

  TensorId lower(StridedCopy op, const Node& node, Tensor like) {
    if (keeps_scale(node)) like = with_steps_of(like, graph_.tensors[steps(node.inputs[0])]);
    if (op.fill)
      op.fill = static_cast<uint8_t>(
          steps_of(std::bit_cast<float>(static_cast<uint32_t>(*op.fill)), like));
    std::vector<TensorId> parts;
    for (const TensorId id : node.inputs) parts.push_back(steps_like(id, like));
    return emit(op, parts, like);
  }

  // Of the rest, the choices takes only reshapes, and functions that are curves.
  TensorId lower(const auto& op, const Node& node, const Tensor& like) {
    return with_same_steps(op, node, like);
  }

  TensorId with_same_steps(Primitive op, const Node& node, const Tensor& like) {
    const TensorId input = steps(node.inputs[0]);
    return emit(std::move(op), {input}, with_steps_of(like, graph_.tensors[input]));
  }

  Curve curve_of(TensorId id) {
    if (const auto known = curves_.find(id); known != curves_.end()) return known->second;
    Curve curve{steps(id)};
    const Tensor& source = graph_.tensors[curve.source];
    for (int bits = 0; bits < 256; ++bits)
      curve.values[bits] =
          tg_dequantize(static_cast<int8_t>(bits), source.scale, source.zero_point);
    return curve;
  }

  std::optional<Curve> curve_through(const Node& node) {
    if (const auto* unary = std::get_if<Unary>(&node.op)) {
      Curve curve = curve_of(node.inputs[0]);
      for (float& x : curve.values)
        x = plain::clamped(plain::unary_result(unary->kind, x), unary->clamp);
      return curve;
    }
    const auto* binary = std::get_if<Binary>(&node.op);
    if (binary == nullptr) return std::nullopt;
    std::optional<Curve> result;
    std::array<Curve, 2> sides;
    for (const size_t i : {0, 1}) {
      if (const Tensor& input = source_.input(node, i); input.is_constant()) {
        if (input.elements() != 1) return std::nullopt;
        sides[i].values.fill(input.data.as<float>()[0]);
        continue;
      }
      sides[i] = curve_of(node.inputs[i]);
      if (result && result->source != sides[i].source) return std::nullopt;
      result = sides[i];
    }
    for (size_t i = 0; result && i < 256; ++i) {
      result->values[i] =
          plain::clamped(plain::binary_result(binary->kind, sides[0].values[i], sides[1].values[i]),
                         binary->clamp);
    }
    return result;
  }

  TensorId look_up(const Curve& curve, const Tensor& like) {
    const Tensor source = graph_.tensors[curve.source];
    const TensorId input = source.shape == like.shape ? curve.source
                                                      : emit(Reshape{like.shape}, {curve.source},
                                                             with_steps_of(like, source));
    return emit(
        Lookup{},
        {input, constant(curve.values,
                         {.shape = {256}, .scale = like.scale, .zero_point = like.zero_point})},
        like);
  }

  TensorId constant(std::span<const float> reals, Tensor like) {
    std::vector<int8_t> values;
    for (const float real : reals) values.push_back(steps_of(real, like));
    like.data = Bytes(std::move(values));
    return put(std::move(like));
  }

  // The int8 form of a float tensor.
  TensorId steps(TensorId id) {
    if (const auto known = steps_.find(id); known != steps_.end()) return known->second;
    const Tensor& real = source_.tensors[id];
    if (real.is_constant())
      return steps_[id] = constant(real.data.as<float>(), int8_like(real, choices_.ranges[id]));
    const TensorId result = steps_[id] = put(int8_like(real, choices_.ranges[id]));
    convert({Convert{Convert::Kind::kQuantize}, {id}, {result}}, id, "int8", "QUANTIZE");
    return result;
  }

  TensorId steps_like(TensorId id, const Tensor& like) {
    const Tensor& real = source_.tensors[id];
    Tensor wanted = with_steps_of(int8_like(real, {}), like);
    if (real.is_constant()) return constant(real.data.as<float>(), wanted);
    const TensorId own = steps(id);
    if (scale(own) == like.scale && graph_.tensors[own].zero_point == like.zero_point) return own;
    wanted.name.clear();
    return look_up(curve_of(id), wanted);
  }

  void need_floats(TensorId id) {
    if (has_floats_[id]) return;
    has_floats_[id] = true;
    convert({Convert{Convert::Kind::kDequantize}, {steps_.at(id)}, {id}}, id, "float",
            "DEQUANTIZE");
  }

  // Between layers it is a layer itself, so that it keeps neither of them off the NPU.
  void convert(Node node, TensorId id, std::string_view suffix, const char* op) {
    if (made_in_[id] == layer_) return pending_.push_back(std::move(node));
    std::vector nodes = {std::move(node)};
    flush({fmt::format("{}:{}", source_.tensors[id].name, suffix), op}, nodes);
  }

  void flush(Layer layer, std::vector<Node>& nodes) {
    for (Node& node : std::exchange(nodes, {})) {
      node.layer = graph_.layers.size();
      graph_.nodes.push_back(std::move(node));
    }
    graph_.layers.push_back(std::move(layer));
  }

  TensorId emit(Primitive op, std::vector<TensorId> inputs, const Tensor& output) {
    pending_.push_back({std::move(op), std::move(inputs), {put(output)}});
    return pending_.back().outputs[0];
  }

  TensorId put(Tensor tensor) {
    graph_.tensors.push_back(std::move(tensor));
    return graph_.tensors.size() - 1;
  }

  float scale(TensorId id) const { return graph_.tensors[id].scale; }

  const Graph& source_;
  const Choices& choices_;
  std::span<const Statistics> statistics_;
  Graph graph_;
  std::vector<TensorId> counterparts_;
  std::vector<bool> has_floats_;
  std::vector<std::optional<LayerId>> made_in_;
  std::map<TensorId, TensorId> steps_;
  std::map<TensorId, Curve> curves_;
  LayerId layer_ = 0;
  std::vector<Node> pending_;  // Of the current layer.
};

}  // namespace

Int8Graph rewrite(const Graph& graph, const Choices& choices,
                  std::span<const Statistics> statistics) {
  return Rewriter(graph, choices, statistics).run();
}

}  // namespace tegula::quantize
