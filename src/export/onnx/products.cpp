#include "export/onnx/translation.h"
#include "export/real_scales.h"
#include "graph/quantization.h"

// Convolutions and products of matrices.
namespace tegula::exporting::onnx {
namespace {

using enum DType;

constexpr const char* kSumsInFloat = "its sums are made in float32, which rounds those past 2^24";

Tensor in_whole_steps(const Tensor& tensor) {
  Tensor own = tensor;
  own.scale = 1;
  return Translation::kind_of(own);
}

class Product {
 public:
  Product(Translation& to, const Node& node, const Convolution& op)
      : to_(to),
        model_(to.model),
        node_(node),
        op_(op),
        input_(to.graph.input(node)),
        weights_(to.graph.input(node, 1)),
        output_(to.graph.output(node)),
        is_dense_(op.window.is_pointwise() && op.groups == 1 && input_.shape[2] == 1 &&
                  !moves_elements(input_.shape, to.order_of(node.inputs[0]))) {}

  Held in_float() {
    const std::optional<SteppedWeights> stepped = stepped_weights(weights_);
    const Id weights = stepped ? dequantized(*stepped) : model_.add({filter(weights_)});
    return held(model_.hold(apply(data(), weights, bias()), op_.clamp));
  }

  // ONNX quantizes a whole tensor at run time, and not each row.
  Held hybrid(const Hybrid& how) {
    to_.losses.inexact("ONNX quantizes its input in another way");
    if (!is_dense_)
      return held(model_.hold(
          apply(data(), model_.dequantized_constant({filter(weights_), how.weight_scales}),
                kNoTensor),
          op_.clamp));
    const Id rows = data();
    const std::vector parts = {model_.add({{.type = kUInt8, .shape = model_.shape_of(rows)}}),
                               model_.add({{.type = kFloat32}}), model_.add({{.type = kUInt8}})};
    model_.operations.push_back({"DynamicQuantizeLinear", {rows}, parts});
    const Id scales = model_.add(
        {{.type = kFloat32, .shape = {weights_.shape[0]}, .data = Bytes(how.weight_scales)}});
    const Id sums = model_.cast(whole_sums(parts[0], parts[2]), kFloat32);
    return held(model_.hold(model_.combine("Mul", sums, model_.combine("Mul", parts[1], scales)),
                            op_.clamp));
  }

  Held raw_sums() {
    const Tensor steps = in_whole_steps(input_);
    if (is_dense_ && is_8_bit(steps.type) && keeps_sums(op_)) {
      const Id sums = whole_sums(data(), model_.number({.type = steps.type}, steps.zero_point));
      return held(model_.hold(model_.combine("Add", sums, model_.cast(bias(), kInt32)), op_.clamp));
    }
    to_.losses.inexact(kSumsInFloat);
    const Id weights = model_.dequantized_constant({filter(whole_weights()), {1}});
    const Id sums = apply(model_.real(model_.relabelled(data(), steps)), weights,
                          model_.cast(bias(), kFloat32));
    if (!std::ranges::all_of(op_.multipliers,
                             [&](Multiplier own) { return is_same(own, op_.multipliers[0]); }))
      refuse("it scales each channel's sums to 32 bits");
    return held(model_.hold(
        scaled_to_int32(model_, sums, real_value(op_.multipliers[0], op_.rounding), output_),
        op_.clamp));
  }

  Held in_integers() {
    const Tensor from = Translation::quantized_kind_of(input_);
    const Tensor result = Translation::quantized_kind_of(output_);
    std::vector<float> scales;
    for (const Multiplier multiplier : op_.multipliers) {
      const double real = real_value(multiplier, op_.rounding);
      const double estimate = std::max(real, 0x1p-34) * result.scale / from.scale;
      const std::optional<float> scale = float_near(estimate, [&](float own) {
        return op_.rounding == Rounding::kFloat32 && own * from.scale / result.scale == real;
      });
      if (!scale) to_.losses.inexact(kOtherRounding);
      scales.push_back(scale.value_or(estimate));
    }
    if (std::ranges::count(scales, scales[0]) == std::ssize(scales)) scales.resize(1);
    const Id weights = model_.dequantized_constant({filter(whole_weights()), scales});
    for (float& scale : scales) scale *= from.scale;
    const Id sums = apply(model_.real(model_.relabelled(data(), from)), weights, real_bias(scales));
    return held(to_.stepped(sums, result, op_.clamp, node_));
  }

 private:
  Shape order() const { return is_dense_ ? natural_order(4) : channels_first(); }
  Held held(Id id) const { return {id, order()}; }
  int64_t rows() const { return element_count(input_.shape, 0, 3); }

  Id data() {
    const Id id = to_.arranged(node_.inputs[0], order());
    return is_dense_ ? model_.reshape(id, {rows(), input_.channels()}) : id;
  }

  Id bias() { return model_.reshape(to_.natural(node_.inputs[2]), {weights_.shape[0]}); }

  // DequantizeLinear takes no int64.
  Id real_bias(const std::vector<float>& scales) {
    const Tensor& given = to_.graph.input(node_, 2);
    std::vector<int32_t> steps;
    std::vector<float> reals;
    bool fits = true;
    for (int64_t i = 0; i < given.elements(); ++i) {
      const auto value = load_element<int64_t>(given.data.data(), given.type, i);
      fits = fits && steps.emplace_back(static_cast<int32_t>(value)) == value;
      reals.push_back(static_cast<float>(value) * scales[i % scales.size()]);
    }
    if (!fits)
      return model_.add({{.name = given.name,
                          .type = kFloat32,
                          .shape = {given.elements()},
                          .data = Bytes(std::move(reals))}});
    return model_.dequantized_constant({{.name = given.name,
                                         .type = kInt32,
                                         .shape = {given.elements()},
                                         .data = Bytes(std::move(steps))},
                                        scales});
  }

  Tensor whole_weights() const {
    Tensor own = weights_;
    own.scale = 1;
    return Translation::constant(own);
  }

  // From the graph's order of axes to the operator's.
  Tensor filter(Tensor weights) const {
    if (!is_dense_) return transposed(std::move(weights), channels_first());
    weights.shape = {weights.shape[0], weights.channels()};
    return weights;
  }

  Id dequantized(const SteppedWeights& stepped) {
    const int64_t depth = element_count(weights_.shape, 1);
    FileTensor steps{{.name = weights_.name, .shape = weights_.shape, .data = stepped.steps},
                     stepped.scales};
    if (stepped.block == depth && !stepped.is_4_bits)
      return model_.dequantized_constant({filter(steps), steps.scales});
    steps.shape = {weights_.shape[0], depth};
    steps.scale_axis = 1;
    if (stepped.is_4_bits) steps.data = packed_int4(stepped.steps.decoded().as<int8_t>());
    const Id matrix = model_.dequantized_constant(steps, stepped.block);
    return is_dense_ ? matrix
                     : write_transposition(model_, model_.reshape(matrix, weights_.shape),
                                           channels_first());
  }

  Id whole_sums(Id rows_of_steps, Id zero_point) {
    const Tensor weights = transposed(filter(whole_weights()), {1, 0});
    return model_.apply("MatMulInteger",
                        {rows_of_steps, model_.add({weights}), zero_point,
                         model_.number({.type = weights.type}, weights.zero_point)},
                        {.type = kInt32, .shape = {rows(), weights_.shape[0]}});
  }

  Id apply(Id input, Id weights, Id offsets) {
    std::vector operands = {input, weights};
    if (offsets != kNoTensor) operands.push_back(offsets);
    if (is_dense_)
      return model_.apply("Gemm", operands,
                          {.type = kFloat32, .shape = {rows(), weights_.shape[0]}},
                          {{"transB", int64_t{1}}});
    Attributes attributes = attributes_of(op_.window);
    attributes.insert(attributes.end(),
                      {{"dilations", Shape{op_.window.y.dilation, op_.window.x.dilation}},
                       {"group", op_.groups}});
    return model_.apply("Conv", operands,
                        {.type = kFloat32, .shape = permuted(output_.shape, order())}, attributes);
  }

  Translation& to_;
  Model& model_;
  const Node& node_;
  const Convolution& op_;
  const Tensor& input_;
  const Tensor& weights_;
  const Tensor& output_;
  const bool is_dense_;
};

}  // namespace

Held write(Translation& to, const Node& node, const Convolution& op) {
  Product product(to, node, op);
  if (const auto found = to.hybrids.find(node.outputs[0]); found != to.hybrids.end())
    return product.hybrid(found->second);
  const DType type = to.graph.output(node).type;
  return type == kFloat32 ? product.in_float()
         : type == kInt32 ? product.raw_sums()
                          : product.in_integers();
}

Held write(Translation& to, const Node& node, const MatMul& op) {
  Model& model = to.model;
  const Tensor& output = to.graph.output(node);
  const auto operand = [&](size_t i) {
    const Shape order = i == 0 ? natural_order(3) : Shape{0, 2, 1};
    if (output.type != kInt32) return to.real(node, i, order);
    return model.real(model.relabelled(to.arranged(node.inputs[i], order),
                                       in_whole_steps(to.graph.input(node, i))));
  };
  const Id sums =
      model.apply("MatMul", {operand(0), operand(1)}, {.type = kFloat32, .shape = output.shape});
  if (output.type == kFloat32) return {sums, natural_order(3)};
  if (output.type == kInt32) {
    to.losses.inexact(kSumsInFloat);
    return {scaled_to_int32(model, sums, real_value(op.multiplier, op.rounding), output),
            natural_order(3)};
  }
  if (op.rounding != Rounding::kFloat32) to.losses.inexact(kOtherRounding);
  Tensor result = Translation::quantized_kind_of(output);
  // The node may compute as if its result had another scale.
  const double scale = double{scale_or_one(to.graph.input(node, 0))} *
                       scale_or_one(to.graph.input(node, 1)) /
                       real_value(op.multiplier, op.rounding);
  if (std::isfinite(scale) && std::abs(scale / result.scale - 1) > 1e-5)
    result.scale = static_cast<float>(scale);
  return {model.stepped(sums, result), natural_order(3)};
}

}  // namespace tegula::exporting::onnx
