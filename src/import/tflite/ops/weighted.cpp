#include <algorithm>

#include "base/arithmetic.h"
#include "import/tflite/ops/products.h"
#include "import/transposed.h"

namespace tegula::tflite {
namespace {

using enum DType;

// With int16 activations, sums have 64 bits and round once, unless the bias or the options ask for
// 32.
Epilogue epilogue_for(const Operator& op, const Value& input, const Weights& weights,
                      file::Activation activation, bool asks_for_32_bits) {
  Epilogue epilogue{op.output(), clamp_for(activation, op.output())};
  if (input.type == kInt16 && !(weights.bias ? weights.bias->type == kInt32 : asks_for_32_bits)) {
    epilogue.rounding = Rounding::kOnce;
  }
  if (input.is_unsigned) epilogue.multiplier = single_scale_rule(op);
  epilogue.is_asymmetric = true;
  return epilogue;
}

template <typename Options>
Window window_of(const Options& options, const Weights& weights, const Value& input) {
  return padded({{weights.values.shape[1], options.stride_y(), options.dilation_y()},
                 {weights.values.shape[2], options.stride_x(), options.dilation_x()}},
                options.padding(), input);
}

void lower_conv(const Operator& op) {
  const auto& options = op.options<file::ConvOptions>();
  const Value input = op.input();
  const Value source = op.constant(1, "weights");
  const Weights weights(source, source, op.optional_input(2));
  Epilogue epilogue = epilogue_for(op, input, weights, options.activation(),
                                   options.sum_type() == kInt32Code || op.follows(Numerics::kTflm));
  epilogue.is_asymmetric =
      std::ranges::adjacent_find(weights.scales, std::not_equal_to<>()) != weights.scales.end() ||
      input.channels() != source.channels();
  op.produce(convolve(input, weights, window_of(options, weights, input), epilogue));
}

void lower_depthwise_conv(const Operator& op) {
  const auto& options = op.options<file::DepthwiseOptions>();
  const Value input = op.input();
  const Value source = op.constant(1, "weights");
  if (source.rank() != 4 || source.shape[0] != 1)
    refuse("its weights have shape {}", to_string(source.shape));
  const Weights weights(source, transpose(source, {3, 1, 2, 0}), op.optional_input(2));
  op.produce(convolve(input, weights, window_of(options, weights, input),
                      epilogue_for(op, input, weights, options.activation(), false)));
}

Phases phases_of(int64_t kernel, int64_t stride, int64_t size, file::Padding padding) {
  const int64_t step = std::max<int64_t>(stride, 1);
  const int64_t inputs =
      padding == file::Padding::Same ? divide_up(size, step) : (size - kernel + step) / step;
  return {kernel, stride, size, std::max<int64_t>((inputs - 1) * step + kernel - size, 0) / 2};
}

// The taps along the depth become channels of an ordinary convolution.
void lower_conv_3d(const Operator& op) {
  const auto& options = op.options<file::Conv3dOptions>();
  const Value input = op.input();
  const Value source = op.constant(1, "weights");
  input.expect_rank(5);
  source.expect_rank(5);
  if (!input.is_float()) refuse("it has no quantized form");
  WindowAxis depth{source.shape[0], options.stride_z(), options.dilation_z()};
  if (depth.stride < 1 || depth.dilation < 1) refuse("its stride and dilation must be at least 1");
  if (options.padding() == file::Padding::Same) depth = padded_to_same(depth, input.shape[1]);
  const Value whole = pad(input, {0, depth.before, 0, 0, 0}, {0, depth.after, 0, 0, 0});
  if (depth.span() > whole.shape[1])
    refuse("its window spans {} but the padded input only {}", depth.span(), whole.shape[1]);
  const int64_t count = (whole.shape[1] - depth.span()) / depth.stride + 1;
  std::vector<Value> taps;
  for (int64_t tap = 0; tap < depth.size; ++tap)
    taps.push_back(take(whole, 1, {tap * depth.dilation, count, depth.stride}));
  const Value maps =
      reshape(concatenate(taps, -1), {input.shape[0] * count, input.shape[2], input.shape[3], -1});
  const Weights weights(source,
                        reshape(transpose(source, {4, 1, 2, 0, 3}),
                                {source.shape[4], source.shape[1], source.shape[2], -1}),
                        op.optional_input(2));
  const Value result = convolve(maps, weights, window_of(options, weights, maps),
                                epilogue_for(op, maps, weights, options.activation(), false));
  op.produce(
      reshape(result, {input.shape[0], count, result.shape[1], result.shape[2], result.shape[3]}));
}

struct Transposition {
  Shape shape;  // Of the result.
  file::Padding padding;
  int64_t stride_y, stride_x;
  file::Activation activation = file::Activation::None;
  bool asks_for_32_bits = false;
};

// The weights are input 1.
void produce_transposed(const Operator& op, const Value& input,
                        const std::optional<Value>& given_bias, const Transposition& how) {
  const Value source = op.constant(1, "weights");
  input.expect_rank(4);
  source.expect_rank(4);
  const TransposedConvolution plan{
      phases_of(source.shape[1], how.stride_y, how.shape[1], how.padding),
      phases_of(source.shape[2], how.stride_x, how.shape[2], how.padding)};

  op.produce(plan.compute(
      input, source,
      [&](const Value& data, const Value& taps, const Window& window, int64_t phases) {
        Value scaled = source;
        Budget::spend(std::ssize(source.scales) * phases, 2 * sizeof(float));
        for (int64_t phase = 1; phase < phases; ++phase)
          scaled.scales.insert(scaled.scales.end(), source.scales.begin(), source.scales.end());
        std::optional<Value> bias = given_bias;
        if (bias) bias = plan.by_phase(*bias, phases);
        const Weights weights(scaled, taps, bias);
        return convolve(data, weights, window,
                        epilogue_for(op, data, weights, how.activation, how.asks_for_32_bits));
      }));
}

void lower_transpose_conv(const Operator& op) {
  const auto& options = op.options<file::TransposeConvOptions>();
  produce_transposed(op, op.input(2), op.optional_input(3),
                     {op.integers(0, "output shape", 4), options.padding(), options.stride_y(),
                      options.stride_x(), options.activation(), options.sum_type() == kInt32Code});
}

// MediaPipe's. Its result has the file's size, if the input can give that.
void lower_transpose_conv_bias(const Operator& op) {
  const Shape fields = op.custom_fields(3);
  const Value input = op.input();
  input.expect_rank(4);
  Transposition how{input.shape, padding_in_struct(fields[0]), fields[2], fields[1]};
  const Shape stored = op.output().shape;
  for (const int64_t axis : {1, 2}) {
    const int64_t stride = std::max<int64_t>(axis == 1 ? how.stride_y : how.stride_x, 1);
    int64_t& size = how.shape[axis];
    if (how.padding == file::Padding::Valid) {
      size = (size - 1) * stride + op.input(1).size(axis);
    } else {
      size = stored.size() == 4 && divide_up(stored[axis], stride) == size ? stored[axis]
                                                                           : size * stride;
    }
  }
  produce_transposed(op, input, op.optional_input(2), how);
}

// [batch, m, k] by [batch, n, k], either of which may be computed.
Value matrix_product(const Value& a, const Value& b, const Epilogue& epilogue,
                     const std::optional<Value>& bias) {
  if (a.is_float()) {
    Value result;
    if (b.is_float()) {
      result = apply(MatMul{}, {a, b}, a);
    } else {
      const auto [steps, scales] = quantize_rows(a, epilogue.is_asymmetric);
      const Value sums =
          apply(MatMul{kRawSum, Rounding::kOnce}, {steps, cast(b, kind(kInt16))}, kind(kInt32));
      result = cast(sums, a) * (scales * number(a, quantized(b).scale));
    }
    return bias ? binary(Binary::Kind::kAdd, result, *bias, epilogue.clamp)
                : clamp(result, epilogue.clamp);
  }
  const MatMul raw{kRawSum, Rounding::kOnce};
  if (epilogue.output.type == kInt32 && !bias) return apply(raw, {a, b}, kind(kInt32));
  const double real =
      epilogue.multiplier(quantized(a).scale, quantized(b).scale, quantized(epilogue.output).scale);
  const Multiplier multiplier = multiplier_for(real);
  if (bias && !(bias->is_constant() && std::ranges::count(bias->data.span(), 0) == bias->bytes())) {
    if (epilogue.rounding != Rounding::kTwice)
      refuse("its weights are computed, so with this rounding it can have no bias");
    return requantize_sums(apply(raw, {a, b}, kind(kInt32)) + *bias, multiplier, epilogue.output,
                           epilogue.clamp);
  }
  const MatMul scaled{
      epilogue.rounding == Rounding::kFloat64 ? float64_multiplier(real) : multiplier,
      epilogue.rounding};
  return clamp(apply(scaled, {a, b}, epilogue.output), epilogue.clamp);
}

void lower_fully_connected(const Operator& op) {
  const auto& options = op.options<file::FullyConnectedOptions>();
  if (options.weights_format() != 0) refuse("shuffled weights are not supported");
  const Value input = op.input();
  const Value matrix = op.input(1);
  const std::optional<Value> bias = op.optional_input(2);
  matrix.expect_rank(2);
  const bool is_tanh = options.activation() == file::Activation::Tanh && input.is_float();
  Epilogue epilogue{op.output(), is_tanh ? Clamp() : clamp_for(options.activation(), op.output())};
  epilogue.is_asymmetric = options.is_asymmetric();
  if (op.follows(Numerics::kLitert)) {
    epilogue.rounding = Rounding::kFloat64;
  } else {
    const bool has_32_bits = bias ? bias->type == kInt32 : options.sum_type() == kInt32Code;
    if (input.type == kInt16 && !has_32_bits) epilogue.rounding = Rounding::kOnce;
    if (matrix.scales.empty()) epilogue.multiplier = single_scale_rule(op);
  }
  Value result = matrix.is_constant() && (!bias || bias->is_constant())
                     ? multiply(input, Weights(matrix, bias), epilogue)
                     : matrix_product(reshape(input, {1, -1, matrix.shape[1]}),
                                      with_axis(matrix, 0), epilogue, bias);
  if (is_tanh) result = activate(result, options.activation());
  Shape shape = options.keep_dimensions() && input.rank() > 0 ? input.shape : Shape{-1, 0};
  shape.back() = matrix.shape[0];
  op.produce(reshape(result, shape));
}

void lower_batch_matmul(const Operator& op) {
  const auto& options = op.options<file::BatchMatMulOptions>();
  const Value source = op.input(1);
  const Value a = options.transposes_left() ? swap_last_axes(op.input(0)) : op.input(0);
  const Value b = options.transposes_right() ? source : swap_last_axes(source);
  const int64_t m = a.size(-2);
  const int64_t n = b.size(-2);
  const int64_t depth = a.size(-1);
  if (b.size(-1) != depth)
    refuse("shapes {} and {} cannot be multiplied", to_string(op.input(0).shape),
           to_string(source.shape));
  const Shape batch = must(
      broadcast_shape({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2}));
  const auto with_batch = [&](int64_t rows, int64_t columns) {
    Shape shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const Epilogue epilogue{op.output(),
                          {},
                          a.type == kInt16 ? Rounding::kOnce : Rounding::kTwice,
                          single_scale_rule(op),
                          options.is_asymmetric()};
  Value result;
  if (b.elements() != n * depth) {
    result =
        matrix_product(reshape(broadcast(a, with_batch(m, depth)), {-1, m, depth}),
                       reshape(broadcast(b, with_batch(n, depth)), {-1, n, depth}), epilogue, {});
  } else if (b.is_constant() && b.type != kInt16 && epilogue.output.type != kInt32) {
    result = multiply(a, Weights(source, reshape(b, {n, 1, 1, depth}), {}), epilogue);
  } else {
    result = matrix_product(reshape(a, {1, -1, depth}), reshape(b, {1, n, depth}), epilogue, {});
  }
  op.produce(reshape(result, with_batch(m, n)));
}

}  // namespace

Lowerings weighted_lowerings() {
  return {
      {"BATCH_MATMUL", lower_batch_matmul},
      {"CONV_2D", lower_conv},
      {"DEPTHWISE_CONV_2D", lower_depthwise_conv},
      {"FULLY_CONNECTED", lower_fully_connected},
      {"TRANSPOSE_CONV", lower_transpose_conv},
      {"CONV_3D", lower_conv_3d},
      {"Convolution2DTransposeBias", lower_transpose_conv_bias},
  };
}

}  // namespace tegula::tflite
