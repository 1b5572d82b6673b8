#include "export/real_scales.h"
#include "export/tflite/translation.h"
#include "graph/quantization.h"
#include "import/tflite/model_file.h"

// Convolutions and products of matrices.
namespace tegula::exporting::lite {
namespace {

using enum DType;

// With a single scale for the weights, some kernels multiply it by the input's in float32.
Multiplier multiplier_from(float input, float weights, float output, bool in_float32) {
  return to_multiplier((in_float32 ? double{input * weights} : double{input} * weights) / output);
}

// Scales of the weights and of the result from which TFLite makes a product's multipliers.
struct Scales {
  std::vector<float> weights;
  float output = 1;
  bool are_exact = true;
};

Scales nearest_scales(std::span<const Multiplier> multipliers, Rounding rounding, float input,
                      float output, bool in_float32) {
  Scales scales{.output = output};
  for (const Multiplier wanted : multipliers) {
    // What is too small for a multiplier still needs a scale above 0.
    const double estimate = std::max(real_value(wanted, rounding), 0x1p-34) * output / input;
    const std::optional<float> scale = float_near(estimate, [&](float own) {
      return is_one_of(rounding, {Rounding::kTwice, Rounding::kOnce}) &&
             is_same(multiplier_from(input, own, output, in_float32), wanted);
    });
    scales.weights.push_back(scale.value_or(estimate));
    scales.are_exact = scales.are_exact && scale;
  }
  return scales;
}

// A multiplier has 7 more bits than a scale. Where no scale of the weights gives it, as in an LSTM,
// one does for some scale of the result close by.
Scales single_scale(Multiplier multiplier, Rounding rounding, float input, float output,
                    bool in_float32) {
  const Scales first = nearest_scales({&multiplier, 1}, rounding, input, output, in_float32);
  if (!is_one_of(rounding, {Rounding::kTwice, Rounding::kOnce})) return first;
  for (int tries = 0; tries < 1 << 16; ++tries) {
    const Scales own =
        nearest_scales({&multiplier, 1}, rounding, input,
                       output * (1 + 0x1p-18F * static_cast<float>(tries)), in_float32);
    if (own.are_exact) return own;
  }
  return first;
}

class Product {
 public:
  Product(Translation& to, const Node& node, const Convolution& op)
      : to_(to),
        model_(to.model),
        node_(node),
        op_(op),
        input_(to.input(node)),
        weights_(to.graph.input(node, 1)),
        result_(to.result(node)),
        clamp_(to.clamp_of(op.clamp, node)) {
    const Shape shape = model_.shape_of(input_);
    // A 1x1 convolution stays one, even on a single pixel, where a dense layer would need reshapes.
    const std::string& source = to.graph.layers[node.layer].op;
    const bool is_map = model_.shape_of(model_.unshaped(input_)) == shape &&
                        (element_count(shape, 1, 3) > 1 || source.starts_with("Conv") ||
                         source.starts_with("CONV"));
    is_dense_ = op.window.is_pointwise() && op.groups == 1 && shape[2] == 1 &&
                (shape[0] == 1 || shape[1] == 1) && !is_map;
    is_depthwise_ = op.groups > 1 && weights_.channels() == 1;
  }

  Id in_float() {
    const std::optional<SteppedWeights> stepped = stepped_weights(weights_);
    return apply(stepped ? dequantized(*stepped) : filter({weights_}), to_.input(node_, 2));
  }

  Id hybrid(const Hybrid& how) {
    const Shape shape = model_.shape_of(input_);
    is_dense_ =
        op_.window.is_pointwise() && op_.groups == 1 && how.rows == element_count(shape, 0, 3);
    is_asymmetric_ = how.is_asymmetric;
    FileTensor weights{weights_, how.weight_scales};
    if (std::ranges::count(weights.scales, weights.scales[0]) == std::ssize(weights.scales) &&
        !is_depthwise_)
      weights.scales.resize(1);
    if (!is_dense_ && how.is_asymmetric != (weights.scales.size() > 1 || op_.groups > 1))
      to_.losses.inexact("TFLite quantizes its input in another way");
    return apply(filter(weights), to_.input(node_, 2));
  }

  // No operator gives sums as they are, and float32 holds those below 2^24 exactly.
  Id raw_sums() {
    if (!keeps_sums(op_)) {
      to_.losses.inexact(kStopsAt16Bits);
      result_ = {
          .type = kInt16, .shape = result_.shape, .scale = scale_or_one(to_.graph.output(node_))};
      return model_.cast(in_integers(), kInt32);
    }
    to_.losses.inexact("TFLite has no product that gives int32, so its sums are made in float32");
    input_ = to_.dequantized(model_.view(input_, with_unit_scale(model_[input_])));
    const Id weights = to_.dequantized(filter({with_unit_scale(weights_)}));
    const Tensor wanted = std::exchange(result_, {.type = kFloat32, .shape = result_.shape});
    return model_.cast(apply(weights, to_.stored_values(node_, 2, kFloat32)), wanted.type);
  }

  Id in_integers() {
    const Tensor wanted = result_;
    // Input and result have one type in TFLite, and only int16 can round once.
    const bool is_wide =
        model_[input_].type == kInt16 || wanted.type == kInt16 || op_.rounding == Rounding::kOnce;
    if (is_wide) {
      input_ = to_.widened(input_);
      // A depthwise one always has 64-bit sums, but a grouped convolution need not.
      is_depthwise_ = is_depthwise_ && op_.rounding != Rounding::kTwice;
      const IntegerRange limits = range_of(wanted.type, clamp_);
      clamp_ = wanted.type == kInt16 ? clamp_ : Clamp();
      if (wanted.type == kInt16 && wanted.zero_point != 0)
        refuse("TFLite's int16 has no zero point");
      result_ = {.type = kInt16, .shape = wanted.shape, .scale = wanted.scale};
      if (wanted.type != kInt16) {
        const Id sums = model_.view(scaled(), result_);
        return model_.hold(model_.apply("QUANTIZE", {sums}, wanted),
                           {static_cast<float>(limits.low), static_cast<float>(limits.high)});
      }
    }
    return scaled();
  }

 private:
  static Tensor with_unit_scale(Tensor tensor) {
    tensor.scale = 1;
    return tensor;
  }

  Scales find_scales() const {
    const float input = model_[input_].scale;
    const bool is_unsigned = result_.type == kUInt8;
    const bool is_uniform = std::ranges::all_of(
        op_.multipliers, [&](Multiplier own) { return is_same(own, op_.multipliers[0]); });
    const bool one_is_in_float32 = is_dense_ || is_unsigned;
    if (is_uniform) {
      const Scales one = nearest_scales({op_.multipliers.data(), 1}, op_.rounding, input,
                                        result_.scale, one_is_in_float32);
      if (one.are_exact) return one;
    }
    const Scales each = nearest_scales(op_.multipliers, op_.rounding, input, result_.scale, false);
    if (!is_uniform || (each.are_exact && !is_unsigned && each.weights.size() > 1)) return each;
    return single_scale(op_.multipliers[0], op_.rounding, input, result_.scale, one_is_in_float32);
  }

  Id scaled() {
    // A dense layer with one output has one scale, and so another rule than a convolution.
    if (is_dense_ && op_.multipliers.size() == 1) {
      const auto fits = [&](bool in_float32) {
        return nearest_scales(op_.multipliers, op_.rounding, model_[input_].scale, result_.scale,
                              in_float32)
            .are_exact;
      };
      is_dense_ = fits(true) || !fits(false);
    }
    const Scales scales = find_scales();
    if (!scales.are_exact) to_.losses.inexact(kOtherRounding);
    result_.scale = scales.output;
    FileTensor weights{weights_, scales.weights};
    if (result_.type == kUInt8) {
      if (scales.weights.size() > 1) refuse("TFLite's uint8 has one scale for all weights");
      weights.type = kUInt8;
      weights.zero_point += 128;
      weights.data = as_unsigned(weights.data);
    } else if (weights.zero_point != 0) {
      return centred(weights);
    }
    return apply(filter(weights),
                 bias(scales.weights, std::vector<double>(op_.multipliers.size(), 1)));
  }

  // int8 weights have no zero point, so each channel's are rounded again about 0.
  Id centred(FileTensor weights) {
    to_.losses.inexact("TFLite's int8 weights have no zero point, so they are rounded again");
    const Bytes old = weights.data.decoded();
    const int64_t depth = element_count(weights.shape, 1);
    weights.scales.resize(weights.shape[0], weights.scales[0]);
    std::vector<int8_t> steps;
    std::vector<double> gains;
    for (int64_t channel = 0; channel < weights.shape[0]; ++channel) {
      const std::span row = old.as<int8_t>().subspan(channel * depth, depth);
      const auto [low, high] = std::ranges::minmax(row);
      const double gain = gains.emplace_back(
          127.0 / std::max({127, high - weights.zero_point, weights.zero_point - low}));
      for (const int8_t value : row)
        steps.push_back(static_cast<int8_t>(std::lround((value - weights.zero_point) * gain)));
      weights.scales[channel] = static_cast<float>(weights.scales[channel] / gain);
    }
    weights.zero_point = 0;
    weights.data = Bytes(std::move(steps));
    return apply(filter(weights), bias(weights.scales, gains));
  }

  Id bias(const std::vector<float>& weight_scales, const std::vector<double>& gains) {
    const Tensor& given = to_.graph.input(node_, 2);
    const bool has_64_bits = result_.type == kInt16 && op_.rounding != Rounding::kTwice;
    Shape values;
    for (int64_t i = 0; i < given.elements(); ++i) {
      const auto value = load_element<int64_t>(given.data.data(), given.type, i);
      values.push_back(gains[i] == 1 ? value : std::llround(static_cast<double>(value) * gains[i]));
      if (!has_64_bits && values.back() != static_cast<int32_t>(values.back()))
        refuse("its bias does not fit 32 bits");
    }
    const Id id = model_.list(values, has_64_bits ? kInt64 : kInt32);
    model_.tensors[id].name = given.name;
    for (const float scale : weight_scales)
      model_.tensors[id].scales.push_back(scale * model_[input_].scale);
    return id;
  }

  // From the graph's order of axes to the operator's.
  Id filter(FileTensor weights) {
    if (is_depthwise_) {
      static_cast<Tensor&>(weights) = transposed(weights, {3, 1, 2, 0});
      weights.scale_axis = 3;
    }
    weights.shape = filter_shape();
    return model_.add(weights);
  }

  Shape filter_shape() const {
    const Shape& shape = weights_.shape;
    if (is_dense_ || takes_patches())
      return is_dense_ ? Shape{shape[0], shape[3]} : Shape{shape[0], 1, 1, element_count(shape, 1)};
    return is_depthwise_ ? permuted(shape, {3, 1, 2, 0}) : shape;
  }

  Id dequantized(const SteppedWeights& stepped) {
    const int64_t depth = element_count(weights_.shape, 1);
    if (is_depthwise_ || depth % stepped.block != 0) return filter({weights_});
    FileTensor steps{
        {.name = weights_.name,
         .shape = stepped.block == depth ? filter_shape()
                                         : Shape{std::ssize(stepped.scales), stepped.block}},
        stepped.scales};
    steps.data =
        stepped.is_4_bits ? packed_int4(stepped.steps.decoded().as<int8_t>()) : stepped.steps;
    const Id id = model_.add(steps);
    if (stepped.is_4_bits) model_.packed.insert(id);
    return model_.reshape(to_.dequantized(id), filter_shape());
  }

  // Accelerators take strides up to 3. A larger one that only cuts the map into patches, as at the
  // start of a transformer, is a rearrangement and a 1x1 convolution.
  bool takes_patches() const {
    const Shape& shape = to_.graph.input(node_).shape;
    const auto cuts = [&](const WindowAxis& axis, int64_t size) {
      return axis.stride > 3 && axis.stride == op_.window.y.size && axis.size == axis.stride &&
             axis.dilation == 1 && axis.before + axis.after == 0 && size % axis.size == 0;
    };
    return op_.groups == 1 && weights_.type == kInt8 && result_.type != kFloat32 &&
           cuts(op_.window.y, shape[1]) && cuts(op_.window.x, shape[2]);
  }

  Id patches() {
    const Shape from = model_.shape_of(input_);
    const int64_t block = op_.window.y.size;
    const Shape shape = {from[0], from[1] / block, from[2] / block, from[3] * block * block};
    const Id rows = model_.reshape(input_, {shape[0] * shape[1], block, shape[2], block * from[3]});
    return model_.reshape(write_transposition(model_, rows, {0, 2, 1, 3}), shape);
  }

  Id apply(Id weights, Id bias) {
    return with_clamp(model_, clamp_, result_, [&](file::Activation activation) {
      return is_dense_ ? fully_connected(weights, bias, activation)
                       : convolution(weights, bias, activation);
    });
  }

  // Sums of int16 have 64 bits unless the options say otherwise.
  int8_t sum_type(Id bias) const {
    return result_.type == kInt16 && model_[bias].type == kInt32 ? tflite::kInt32Code : 0;
  }

  Id fully_connected(Id weights, Id bias, file::Activation activation) {
    const int64_t depth = weights_.channels();
    Shape shape = model_.shape_of(model_.unshaped(input_));
    if (shape.size() < 2 || shape.size() > 3 || shape.back() != depth)
      shape = {model_[input_].elements() / depth, depth};
    const Id rows = model_.reshape(input_, shape);
    shape.back() = weights_.shape[0];
    return model_.apply("FULLY_CONNECTED", {rows, weights, bias}, Model::like(result_, shape),
                        [=, keeps_axes = shape.size() > 2, is_asymmetric = is_asymmetric_,
                         sum_type = sum_type(bias)](auto& builder) {
                          return file::CreateFullyConnectedOptions(
                              builder, activation, 0, keeps_axes, is_asymmetric, sum_type);
                        });
  }

  Id convolution(Id weights, Id bias, file::Activation activation) {
    const Window window = takes_patches() ? Window() : op_.window;
    Id input = takes_patches() ? patches() : input_;
    const file::Padding padding =
        pad_for(model_, input, window, result_.shape, model_[input].zero_point);
    const auto stride_x = static_cast<int32_t>(window.x.stride);
    const auto stride_y = static_cast<int32_t>(window.y.stride);
    const auto dilation_x = static_cast<int32_t>(window.x.dilation);
    const auto dilation_y = static_cast<int32_t>(window.y.dilation);
    if (!is_depthwise_) {
      return model_.apply("CONV_2D", {input, weights, bias}, result_,
                          [=, sum_type = sum_type(bias)](auto& builder) {
                            return file::CreateConvOptions(builder, padding, stride_x, stride_y,
                                                           activation, dilation_x, dilation_y,
                                                           sum_type);
                          });
    }
    const auto copies = static_cast<int32_t>(weights_.shape[0] / op_.groups);
    return model_.apply("DEPTHWISE_CONV_2D", {input, weights, bias}, result_, [=](auto& builder) {
      return file::CreateDepthwiseOptions(builder, padding, stride_x, stride_y, copies, activation,
                                          dilation_x, dilation_y);
    });
  }

  Translation& to_;
  Model& model_;
  const Node& node_;
  const Convolution& op_;
  Id input_;
  Tensor weights_;
  Tensor result_;
  Clamp clamp_;
  bool is_dense_ = false;
  bool is_depthwise_ = false;
  bool is_asymmetric_ = false;
};

// The graph has both matrices by rows, which for the second often took a transposition.
Id batch_matmul(Model& model, Id a, Id b, const Tensor& result) {
  bool transposes = true;
  const Shape shape = model.shape_of(b);
  const Id made = model.unshaped(b);
  if (auto before = model.before_transposition(made);
      before && model.shape_of(made).back() == shape[2] &&
      model.shape_of(made).rbegin()[1] == shape[1]) {
    auto& [source, axes] = *before;
    std::swap(axes.rbegin()[0], axes.rbegin()[1]);
    if (axes.back() == std::ssize(axes) - 1) {
      b = model.view(write_transposition(model, source, axes),
                     Model::like(model[b], {shape[0], shape[2], shape[1]}));
      transposes = false;
    }
  }
  return model.apply("BATCH_MATMUL", {a, b}, result, [=](auto& builder) {
    return file::CreateBatchMatMulOptions(builder, false, transposes);
  });
}

}  // namespace

Id write(Translation& to, const Node& node, const Convolution& op) {
  Product product(to, node, op);
  if (const auto found = to.hybrids.find(node.outputs[0]); found != to.hybrids.end())
    return product.hybrid(found->second);
  const DType type = to.graph.output(node).type;
  return type == kFloat32 ? product.in_float()
         : type == kInt32 ? product.raw_sums()
                          : product.in_integers();
}

Id write(Translation& to, const Node& node, const MatMul& op) {
  Model& model = to.model;
  std::array both = {to.input(node, 0), to.input(node, 1)};
  Tensor result = to.result(node);
  if (result.type == kFloat32) return batch_matmul(model, both[0], both[1], result);
  if (result.type == kInt32) {
    to.losses.inexact("TFLite has no product that gives int32, so its sums are made in float32");
    for (Id& id : both) {
      Tensor whole = model[id];
      whole.scale = 1;
      id = to.dequantized(model.view(id, whole));
    }
    Id sums = batch_matmul(model, both[0], both[1], {.type = kFloat32, .shape = result.shape});
    if (!keeps_sum(op.multiplier)) {
      sums = model.combine("MUL", sums,
                           model.number(model[sums], real_value(op.multiplier, op.rounding)));
      sums = model.unary(
          "FLOOR",
          model.combine("ADD", sums,
                        model.number(model[sums], to.graph.output(node).zero_point + 0.5)));
    }
    return model.cast(sums, kInt32);
  }
  if (result.type == kUInt8) refuse("TFLite multiplies no computed matrices in uint8");
  if (result.type == kInt16 && result.zero_point != 0) refuse("TFLite's int16 has no zero point");
  if (result.type == kInt16) both = {to.widened(both[0]), to.widened(both[1])};
  Tensor second = Model::like(model[both[1]], model.shape_of(both[1]));
  const float first = model[both[0]].scale;
  if (op.rounding != (result.type == kInt16 ? Rounding::kOnce : Rounding::kTwice)) {
    to.losses.inexact(kOtherRounding);
  } else if (!is_same(multiplier_from(first, second.scale, result.scale, true), op.multiplier)) {
    const Scales scales = single_scale(op.multiplier, op.rounding, first, result.scale, true);
    if (!scales.are_exact) to.losses.inexact(kOtherRounding);
    second.scale = scales.weights[0];
    result.scale = scales.output;
  }
  return batch_matmul(model, both[0], model.view(both[1], second), result);
}

}  // namespace tegula::exporting::lite
