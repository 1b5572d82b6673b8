#include "compiler/quantize/rewrite.h"

#include <numeric>

#include "base/elements.h"
#include "compiler/editor.h"
#include "embedded/rounding.h"
#include "export/real_scales.h"
#include "export/resizing.h"
#include "graph/quantization.h"
#include "import/tflite/scaling.h"

namespace tegula::quantize {
namespace {

using enum DType;

// 16 bits have steps to spare, so they leave room for values that the samples lack.
constexpr float kHeadroom = 2;
// No result has steps finer than this share of what it is made from, or its multiplier would
// overflow.
constexpr float kFinestShare = 0x1p-13F;

Tensor with_steps_of(Tensor tensor, const Tensor& other) {
  std::tie(tensor.type, tensor.scale, tensor.zero_point) =
      std::tie(other.type, other.scale, other.zero_point);
  return tensor;
}

using exporting::in_16_bits;

Tensor no_finer_than(Tensor like, double step) {
  like.scale = std::max(like.scale, static_cast<float>(step * kFinestShare));
  return like;
}

Clamp stored_clamp(Clamp clamp, const Tensor& like) {
  const IntegerRange range = range_of(like.type);
  const auto stored = [&](float real) {
    return static_cast<float>(
        tg_quantize(real, like.scale, like.zero_point, range.low, range.high));
  };
  return {stored(clamp.low), stored(clamp.high)};
}

class Rewriter {
 public:
  Rewriter(const Graph& source, const Choices& choices, Parts& parts)
      : source_(source),
        choices_(choices),
        parts_(parts),
        graph_(result_.graph),
        has_floats_(source.tensors.size(), true),
        made_in_(source.tensors.size()) {
    graph_ = source;
    graph_.nodes.clear();
    graph_.layers.clear();
    result_.remarks.resize(source.layers.size());
    result_.counterparts.resize(source.tensors.size());
    std::iota(result_.counterparts.begin(), result_.counterparts.end(), 0);
  }

  IntegerGraph run() && {
    std::vector<LayerId> new_ids;
    auto node = source_.nodes.begin();
    for (layer_ = 0; layer_ < source_.layers.size(); ++layer_) {
      const auto first = node;
      for (; node != source_.nodes.end() && node->layer == layer_; ++node) add(*node);
      result_.remarks[layer_] = remark_on({first, node});
      new_ids.push_back(graph_.layers.size());
      flush(source_.layers[layer_], pending_);
    }
    for (Layer& layer : graph_.layers) {
      if (layer.fused_into) layer.fused_into = new_ids[*layer.fused_into];
    }
    for (const TensorId id : graph_.outputs) need_floats(id);
    for (const State& state : graph_.states) need_floats(state.next);
    remove_unneeded_nodes(graph_);
    const std::vector<int64_t> uses = uses_by_tensor(graph_);
    std::erase_if(result_.roundings, [&](const auto& own) {
      return uses[own.second] == 0 || graph_.tensors[own.second].type != kInt8;
    });
    return std::move(result_);
  }

 private:
  void add(const Node& node) {
    const TensorId id = node.outputs[0];
    for (const TensorId each : node.outputs) made_in_[each] = layer_;
    if (const auto* convert = std::get_if<Convert>(&node.op);
        convert != nullptr && convert->quantizes() && source_.tensors[id].type == kInt8 &&
        choices_.is_integer[node.inputs[0]]) {
      look_up(curve_of(node.inputs[0]), source_.tensors[id]);
      pending_.back().outputs = {id};
      return;
    }
    if (!choices_.is_integer[id]) {
      for (const TensorId input : node.inputs) need_floats(input);
      return pending_.push_back(node);
    }
    const Tensor like = quantized_like(id, choices_.has_16_bits[id] ? kInt16 : kInt8);
    TensorId result = node.inputs[0];
    if (std::optional<Curve> curve = curve_through(node)) {
      result = look_up(curves_.emplace(id, std::move(*curve)).first->second,
                       with_usual_steps(node, like));
    } else if (!dequantizes_int8(source_, node)) {
      result = std::visit([&](const auto& op) { return lower(op, node, like); }, node.op);
    }
    if (!keeps_scale(source_, node) && !dequantizes_int8(source_, node))
      result_.roundings[id] = result;
    steps_[id] = result_.counterparts[id] = result;
    has_floats_[id] = false;
  }

  QuantizedGraph::Remark remark_on(std::span<const Node> nodes) const {
    const auto reason_for = [&](TensorId id) {
      return choices_.reasons.contains(id) ? choices_.reasons.at(id) : "";
    };
    QuantizedGraph::Remark remark{"int8", "within the budget"};
    for (const Node& node : nodes) {
      const TensorId id = node.outputs[0];
      if (source_.tensors[id].type != kFloat32) continue;
      if (!choices_.is_integer[id]) return {"float32", reason_for(id)};
      if (choices_.has_16_bits[id]) remark = {"int16", reason_for(id)};
    }
    const auto is_wide = [&](const Node& node) { return graph_.input(node).type == kInt16; };
    if (remark.type == "int8" && std::ranges::any_of(pending_, is_wide))
      return {"int16", "its input has 16 bits"};
    return remark;
  }

  Tensor quantized_like(TensorId id, DType type) const {
    Tensor tensor = source_.tensors[id];
    tensor.type = type;
    tensor.alias.clear();
    tensor.data = {};
    const Range range = type == kInt8 ? choices_.ranges[id] : choices_.whole_ranges[id];
    const float step =
        type == kInt8
            ? range.width() / 255
            : range.magnitude() * (source_.tensors[id].is_constant() ? 1 : kHeadroom) / INT16_MAX;
    tensor.scale = step > 0 ? std::max(step, 1e-12F) : 1;
    tensor.zero_point =
        type == kInt8 ? static_cast<int32_t>(std::lround(-range.low / tensor.scale)) - 128 : 0;
    return tensor;
  }

  // A sigmoid covers all that it can give, even if the samples found nothing.
  static Tensor with_usual_steps(const Node& node, Tensor like) {
    const bool is_tanh = is_kind<Unary>(&node, Unary::Kind::kTanh);
    if (!is_tanh && !is_kind<Unary>(&node, Unary::Kind::kLogistic)) return like;
    like.scale = like.type == kInt16 ? 0x1p-15F : is_tanh ? 0x1p-7F : 0x1p-8F;
    like.zero_point = like.type == kInt16 || is_tanh ? 0 : INT8_MIN;
    return like;
  }

  TensorId lower(Convolution op, const Node& node, Tensor like) {
    const TensorId input = steps(node.inputs[0]);
    const RoundedWeights& rounded = parts_.weights.at(node.outputs[0]);
    const bool is_wide = type(input) == kInt16;
    like = no_finer_than(like, double{scale(input)} * std::ranges::max(rounded.scales));
    Tensor weights = source_.input(node, 1);
    Tensor bias = source_.input(node, 2);
    const std::span biases = source_.input(node, 2).data.as<float>();
    weights.type = kInt8;
    weights.data = rounded.steps;
    bias.type = is_wide ? kInt64 : kInt32;
    bias.data = make_bytes(bias.bytes(), [&](uint8_t* bytes) {
      const double most = is_wide ? 0x1p39 : 0x1p30;
      for (int64_t i = 0; i < bias.elements(); ++i) {
        const double sum_scale = double{scale(input)} * rounded.scales[i];
        op.multipliers.push_back(to_multiplier(sum_scale / like.scale));
        store_element(
            bytes, bias.type, i,
            std::round(std::clamp((biases[i] + rounded.corrections[i]) / sum_scale, -most, most)));
      }
    });
    op.clamp = stored_clamp(op.clamp, like);
    op.rounding = is_wide || like.type == kInt16 ? Rounding::kOnce : Rounding::kTwice;
    return emit(op, {input, put(std::move(weights)), put(std::move(bias))}, like);
  }

  TensorId lower(const MatMul& /*op*/, const Node& node, const Tensor& like) {
    return in_one_type(node, like, [&](const std::vector<TensorId>& both, Tensor own) {
      const float step = scale(both[0]) * scale(both[1]);
      own = no_finer_than(own, step);
      return emit(MatMul{to_multiplier(double{step} / own.scale),
                         own.type == kInt16 ? Rounding::kOnce : Rounding::kTwice},
                  both, own);
    });
  }

  TensorId lower(Binary op, const Node& node, const Tensor& like) {
    using enum Binary::Kind;
    if (op.chooses_a_value()) {
      op.clamp = stored_clamp(op.clamp, like);
      const std::vector both = {steps_like(node.inputs[0], like), steps_like(node.inputs[1], like)};
      return emit(op, both, like);
    }
    return in_one_type(node, like, [&](const std::vector<TensorId>& both, Tensor own) {
      const float a = scale(both[0]);
      const float b = scale(both[1]);
      const bool is_sum = op.kind == kAdd || op.kind == kSubtract;
      own = no_finer_than(own, is_sum ? std::max(a, b) : op.kind == kPrelu ? a : a * b);
      op.clamp = stored_clamp(op.clamp, own);
      if (op.kind == kPrelu && own.type == kInt16) return wide_prelu(op, both, own);
      op.scaling =
          is_sum
              ? tflite::aligned_scaling(a, b, own.scale, tflite::sum_headroom_bits(own.type))
              : Binary::Scaling{0,
                                {{op.kind == kPrelu ? to_multiplier(a / own.scale) : Multiplier(),
                                  {},
                                  to_multiplier(a * b / own.scale)}}};
      return emit(op, both, own);
    });
  }

  // TFLite has none in 16 bits, so this is max(x, 0) + slope * min(x, 0).
  TensorId wide_prelu(const Binary& op, const std::vector<TensorId>& both, const Tensor& like) {
    const Tensor input = graph_.tensors[both[0]];
    const auto part = [&](Clamp side) {
      Curve curve(both[0], input);
      curve.apply(Unary{.clamp = side});
      return look_up(curve, with_steps_of({.shape = input.shape}, input));
    };
    const TensorId above = part({.low = 0});
    const Binary times{
        Binary::Kind::kMultiply,
        Binary::Scaling{0, {{{}, {}, to_multiplier(input.scale * scale(both[1]) / like.scale)}}}};
    const TensorId below =
        emit(times, {part({.high = 0}), both[1]}, with_steps_of({.shape = like.shape}, like));
    return emit(Binary{Binary::Kind::kAdd,
                       tflite::aligned_scaling(input.scale, like.scale, like.scale,
                                               tflite::sum_headroom_bits(kInt16)),
                       op.clamp},
                {above, below}, like);
  }

  // An average over a whole map is far smaller than the map's values, and so gets its own scale.
  TensorId lower(Pool op, const Node& node, const Tensor& like) {
    const Shape& shape = source_.input(node).shape;
    if (op.kind == Pool::Kind::kAverage && like.shape[1] * like.shape[2] == 1 &&
        is_open(op.clamp) && op.window.y.size == op.window.y.before + shape[1] &&
        op.window.x.size == op.window.x.before + shape[2]) {
      return lower(Reduce{.axes = {1, 2}, .kind = Reduce::Kind::kMean}, node, like);
    }
    const TensorId input = widened_for(node.inputs[0], like);
    op.clamp = stored_clamp(op.clamp, graph_.tensors[input]);
    return emit(op, {input}, with_steps_of(like, graph_.tensors[input]));
  }

  TensorId lower(const Reduce& op, const Node& node, const Tensor& like) {
    if (op.chooses_a_value()) return with_same_steps(op, node, like);
    const int64_t count = source_.input(node).elements() / like.elements();
    const float divisor = op.kind == Reduce::Kind::kMean ? 1 : static_cast<float>(count);
    return in_one_type(node, like, [&](const std::vector<TensorId>& input, Tensor own) {
      own = no_finer_than(own, scale(input[0]) * divisor);
      return emit(
          Reduce{op.axes, tflite::mean_multiplier(scale(input[0]), own.scale / divisor, count)},
          input, own);
    });
  }

  TensorId lower(const Softmax& op, const Node& node, const Tensor& like) {
    const Tensor bytes = with_steps_of(like, {.scale = 0x1p-8F, .zero_point = INT8_MIN});
    const Tensor words = with_steps_of(like, in_16_bits(bytes));
    return in_one_type(
        node, like.type == kInt8 ? bytes : words,
        [&](std::vector<TensorId> operands, const Tensor& own) {
          const float step = scale(operands[0]);
          if (own.type == kInt8)
            return emit(
                Softmax{tflite::softmax_multiplier(std::max(step, 0x1p-25F / op.beta), op.beta)},
                operands, own);
          for (std::vector<int16_t>& points : tflite::int16_softmax_curves(Numerics::kTflite))
            operands.push_back(put(
                {.type = kInt16, .shape = {std::ssize(points)}, .data = Bytes(std::move(points))}));
          return emit(
              Softmax{to_multiplier(std::min(step * op.beta / tflite::kInt16SoftmaxStep, 0x1p14))},
              operands, with_steps_of(own, {.type = kInt16, .scale = 0x1p-15F}));
        });
  }

  TensorId lower(Resize op, const Node& node, const Tensor& like) {
    const exporting::UsualResize usual(op, source_.input(node).shape, Resize::Arithmetic::kFixed);
    if (usual.distance <= kMostSampleShift) return with_same_steps(usual.resize, node, like);
    op.arithmetic = Resize::Arithmetic::kFixed;
    for (auto* samples : {&op.rows, &op.columns}) {
      for (Resize::Sample& sample : *samples)
        sample.weight = sample.first == sample.second ? 0 : std::round(1024 * sample.weight);
    }
    return with_same_steps(op, node, like);
  }

  TensorId lower(StridedCopy op, const Node& node, Tensor like) {
    if (keeps_scale(source_, node))
      like = with_steps_of(like, graph_.tensors[steps(node.inputs[0])]);
    if (op.fill) {
      const int32_t stored = steps_of(std::bit_cast<float>(static_cast<uint32_t>(*op.fill)), like);
      op.fill = like.type == kInt8 ? static_cast<uint8_t>(stored) : static_cast<uint16_t>(stored);
    }
    std::vector<TensorId> parts;
    for (const TensorId id : node.inputs) parts.push_back(steps_like(id, like));
    return emit(op, parts, like);
  }

  // A table's steps cover all its rows, and not only those that the samples took.
  TensorId lower(const Gather& op, const Node& node, const Tensor& like) {
    const TensorId rows = source_.input(node).is_constant() ? steps_as(node.inputs[0], like.type)
                                                            : steps(node.inputs[0]);
    return emit(op, {rows, node.inputs[1]}, with_steps_of(like, graph_.tensors[rows]));
  }

  TensorId lower(const Select& op, const Node& node, const Tensor& like) {
    const std::vector operands = {node.inputs[0], steps_like(node.inputs[1], like),
                                  steps_like(node.inputs[2], like)};
    return emit(op, operands, like);
  }

  // Of the rest, the choices take only reshapes, and functions that are curves.
  TensorId lower(const auto& op, const Node& node, const Tensor& like) {
    return with_same_steps(op, node, like);
  }

  TensorId with_same_steps(Primitive op, const Node& node, const Tensor& like) {
    const TensorId input = widened_for(node.inputs[0], like);
    return emit(std::move(op), {input}, with_steps_of(like, graph_.tensors[input]));
  }

  // For operators whose inputs and result have one type. It is the widest of theirs.
  TensorId in_one_type(
      const Node& node, const Tensor& like,
      const std::function<TensorId(const std::vector<TensorId>&, const Tensor&)>& write) {
    const bool is_wide = like.type == kInt16 || std::ranges::any_of(node.inputs, [&](TensorId id) {
                           return !source_.tensors[id].is_constant() && type(steps(id)) == kInt16;
                         });
    std::vector<TensorId> operands;
    for (const TensorId id : node.inputs)
      operands.push_back(steps_as(id, is_wide ? kInt16 : kInt8));
    if (!is_wide || like.type == kInt16) return write(operands, like);
    const TensorId wide = write(operands, in_16_bits(like));
    return look_up(Curve(wide, graph_.tensors[wide]), like);
  }

  Curve curve_of(TensorId id) {
    if (const auto known = curves_.find(id); known != curves_.end()) return known->second;
    const TensorId source = steps(id);
    return {source, graph_.tensors[source]};
  }

  std::optional<Curve> curve_through(const Node& node) {
    if (const auto* unary = std::get_if<Unary>(&node.op)) {
      Curve curve = curve_of(node.inputs[0]);
      curve.apply(*unary);
      return curve;
    }
    const auto* binary = std::get_if<Binary>(&node.op);
    // A square is a product in every format, and a table in none.
    if (binary == nullptr ||
        (node.inputs[0] == node.inputs[1] && binary->kind == Binary::Kind::kMultiply))
      return std::nullopt;
    const size_t side = source_.input(node).is_constant() ? 1 : 0;
    const Tensor& other = source_.input(node, 1 - side);
    const auto source_of = [&](TensorId id) {
      return curves_.contains(id) ? curves_.at(id).source : steps(id);
    };
    if (other.is_constant() ? other.elements() != 1
                            : source_of(node.inputs[0]) != source_of(node.inputs[1]))
      return std::nullopt;
    Curve curve = curve_of(node.inputs[side]);
    curve.apply(*binary,
                other.is_constant() ? std::vector{other.data.as<float>()[0]}
                                    : curve_of(node.inputs[1]).values,
                side == 1);
    return curve;
  }

  TensorId look_up(const Curve& curve, const Tensor& like) {
    const Tensor source = graph_.tensors[curve.source];
    const TensorId input = source.shape == like.shape ? curve.source
                                                      : emit(Reshape{like.shape}, {curve.source},
                                                             with_steps_of(like, source));
    return emit(Lookup{}, {input, put(parts_.tables.of(curve, source, like))}, like);
  }

  // The quantized form of a float tensor.
  TensorId steps(TensorId id) {
    if (const auto known = steps_.find(id); known != steps_.end()) return known->second;
    if (source_.tensors[id].is_constant()) return steps_as(id, kInt8);
    const DType own = choices_.has_16_bits[id] ? kInt16 : kInt8;
    const TensorId result = steps_[id] = result_.roundings[id] = put(quantized_like(id, own));
    convert({Convert{Convert::Kind::kQuantize}, {id}, {result}}, id, name_of(own), "QUANTIZE");
    return result;
  }

  // A computed tensor only ever gets wider in this way.
  TensorId steps_as(TensorId id, DType wanted) {
    const Tensor& real = source_.tensors[id];
    if (!real.is_constant() && type(steps(id)) == wanted) return steps(id);
    if (const auto known = other_steps_.find({id, wanted}); known != other_steps_.end())
      return known->second;
    if (real.is_constant())
      return other_steps_[{id, wanted}] =
                 put(in_steps(real.data.decoded().as<float>(), quantized_like(id, wanted)));
    const Tensor narrow = graph_.tensors[steps(id)];
    return other_steps_[{id, wanted}] = look_up(Curve(steps(id), narrow), in_16_bits(narrow));
  }

  TensorId widened_for(TensorId id, const Tensor& like) {
    return like.type == kInt16 ? steps_as(id, kInt16) : steps(id);
  }

  TensorId steps_like(TensorId id, const Tensor& like) {
    const Tensor& real = source_.tensors[id];
    const Tensor wanted = with_steps_of({.shape = real.shape}, like);
    if (real.is_constant()) return put(in_steps(real.data.decoded().as<float>(), wanted));
    const TensorId own = steps(id);
    if (type(own) == like.type && scale(own) == like.scale &&
        graph_.tensors[own].zero_point == like.zero_point)
      return own;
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

  DType type(TensorId id) const { return graph_.tensors[id].type; }
  float scale(TensorId id) const { return graph_.tensors[id].scale; }

  const Graph& source_;
  const Choices& choices_;
  Parts& parts_;
  IntegerGraph result_;
  Graph& graph_;
  std::vector<bool> has_floats_;
  std::vector<std::optional<LayerId>> made_in_;
  std::map<TensorId, TensorId> steps_;
  std::map<std::pair<TensorId, DType>, TensorId> other_steps_;
  std::map<TensorId, Curve> curves_;
  LayerId layer_ = 0;
  std::vector<Node> pending_;  // Of the current layer.
};

}  // namespace

IntegerGraph rewrite(const Graph& graph, const Choices& choices, Parts& parts) {
  return Rewriter(graph, choices, parts).run();
}

}  // namespace tegula::quantize
