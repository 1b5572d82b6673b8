#include "import/tflite/ops/products.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace tegula::tflite {
namespace {

using enum DType;

Value hybrid(const Value& input, const Weights& weights, Convolution op, const Epilogue& epilogue,
             int64_t rows) {
  const auto [steps, scales] = quantize_rows(reshape(input, {rows, -1}), epilogue.is_asymmetric);
  const int64_t channels = weights.values.shape[0];
  op.multipliers.assign(channels, kRawSum);
  op.rounding = Rounding::kOnce;
  // Old files declare these weights as uint8, though they are symmetric int8.
  Value values = weights.values.is_unsigned ? cast(weights.values, kind(kInt8)) : weights.values;
  values.zero_point = 0;
  const Value sums = apply(
      op, {reshape(steps, input.shape), values, filled(kind(kInt32), {channels}, 0)}, kind(kInt32));
  const Value gains = with_axis(scales, 1) *
                      constant(input, {channels}, [&](int64_t i) { return weights.scales[i]; });
  const Value real = reshape(reshape(cast(sums, input), {rows, -1, channels}) * gains, sums.shape);
  if (!weights.bias) return clamp(real, epilogue.clamp);
  return binary(Binary::Kind::kAdd, real, reshape(*weights.bias, {channels}), epilogue.clamp);
}

Value sum_products(const Value& input, const Weights& weights, const Window& window,
                   const Epilogue& epilogue, int64_t hybrid_rows) {
  Convolution op{.window = window, .groups = input.channels() / weights.values.channels()};
  if (input.is_float() && !weights.values.is_float())
    return hybrid(input, weights, op, epilogue, hybrid_rows);
  op.clamp = epilogue.clamp;
  if (!input.is_float()) {
    op.rounding = epilogue.rounding;
    for (const float scale : weights.scales) {
      const double real =
          epilogue.multiplier(quantized(input).scale, scale, quantized(epilogue.output).scale);
      const Multiplier fixed = multiplier_for(real);
      op.multipliers.push_back(op.rounding == Rounding::kFloat64 ? float64_multiplier(real)
                                                                 : fixed);
    }
  }
  const Value bias = weights.bias ? *weights.bias
                                  : filled(kind(input.is_float() ? kFloat32 : kInt32),
                                           {weights.values.shape[0]}, 0);
  return apply(op, {input, weights.values, bias}, epilogue.output);
}

Value as_pointwise(const Value& matrix) {
  matrix.expect_rank(2);
  return reshape(matrix, {matrix.shape[0], 1, 1, matrix.shape[1]});
}

}  // namespace

Weights::Weights(const Value& source, const Value& arranged, std::optional<Value> its_bias)
    : values(arranged),
      scales(source.scales),
      has_one_scale(scales.empty()),
      bias(std::move(its_bias)) {
  values.expect_rank(4);
  if (!values.is_constant())
    refuse("its weights are not a constant; export the model with them fixed");
  if (values.is_float()) return;
  if (has_one_scale) scales.assign(values.shape[0], source.scale);
  if (std::ssize(scales) != values.shape[0]) {
    refuse("its weights have {} scales for {} channels", scales.size(), values.shape[0]);
  }
  if (std::ranges::count(source.zero_points, source.zero_point) != std::ssize(source.zero_points)) {
    refuse("its weights have a zero point per channel; quantize them symmetrically");
  }
}

Weights::Weights(const Value& matrix, std::optional<Value> its_bias)
    : Weights(matrix, as_pointwise(matrix), std::move(its_bias)) {}

Value convolve(const Value& input, const Weights& weights, const Window& window,
               const Epilogue& epilogue) {
  input.expect_rank(4);
  return sum_products(input, weights, window, epilogue, input.shape[0]);
}

Value multiply(const Value& input, const Weights& weights, const Epilogue& epilogue) {
  const int64_t depth = weights.values.channels();
  if (input.is_empty() || input.elements() % depth != 0) {
    refuse("weights of depth {} do not fit an input of shape {}", depth, to_string(input.shape));
  }
  const int64_t rows = input.elements() / depth;
  return reshape(sum_products(reshape(input, {1, rows, 1, depth}), weights, {}, epilogue, rows),
                 {rows, -1});
}

std::pair<Value, Value> quantize_rows(const Value& rows, bool is_asymmetric) {
  const std::vector<Value> both =
      apply_for_all(RowQuantize{is_asymmetric}, {rows}, {kind(kInt16), kind(kFloat32)});
  return {both[0], both[1]};
}

file::Padding padding_in_struct(int64_t code) {
  if (code != 1 && code != 2) refuse("its padding {} is not known", code);
  return code == 1 ? file::Padding::Same : file::Padding::Valid;
}

Window padded(Window window, file::Padding padding, const Value& input) {
  input.expect_rank(4);
  if (padding != file::Padding::Same) return window;
  return {padded_to_same(window.y, input.shape[1]), padded_to_same(window.x, input.shape[2])};
}

}  // namespace tegula::tflite
