#include "support/graph_maker.h"

#include <cmath>

#include "base/elements.h"
#include "graph/quantization.h"
#include "support/harness.h"

namespace tegula::testing {

WindowAxis centred(int64_t size, int64_t stride, int64_t dilation) {
  const int64_t padding = (size - 1) * dilation;
  return {size, stride, dilation, padding / 2, padding - padding / 2};
}

int64_t GraphMaker::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random_() % static_cast<uint64_t>(high - low + 1));
}

int64_t GraphMaker::one_of(std::initializer_list<int64_t> choices) {
  return choices.begin()[between(0, std::ssize(choices) - 1)];
}

Tensor GraphMaker::activation() {
  if (is_float()) return {.type = type_};
  // A quarter of them lie at the bottom of int8, as after a ReLU.
  const auto middle = static_cast<int32_t>(between(-60, 60));
  return {.type = type_, .scale = 1, .zero_point = middle % 4 == 0 ? -128 + (middle & 4) : middle};
}

Multiplier GraphMaker::around(double real, Rounding rounding) {
  real *= static_cast<double>(between(600, 1400)) / 1000;
  if (rounding == Rounding::kFloat32) return float32_multiplier(static_cast<float>(real));
  return rounding == Rounding::kFloat64 ? float64_multiplier(real) : to_multiplier(real);
}

// The NPU refuses the other rules where a sum could pass 32 bits.
Rounding GraphMaker::random_rounding(int64_t depth) {
  return depth > 30'000 ? Rounding::kTwice : static_cast<Rounding>(one_of({0, 0, 1, 2, 3}));
}

Clamp GraphMaker::clamp(int32_t zero_point) {
  if (between(0, 2) != 0) return {};
  const int64_t high = between(100, 127) * (type_ == DType::kInt16 ? 256 : 1);
  return {static_cast<float>(zero_point), static_cast<float>(high)};
}

TensorId GraphMaker::layer(std::string op_name, Primitive op, std::vector<TensorId> inputs,
                           Tensor output) {
  output.name = fmt::format("layer_{}", layers_++);
  builder_.begin_layer(output.name, std::move(op_name));
  return must(builder_.add_node(std::move(op), std::move(inputs), std::move(output)));
}

TensorId GraphMaker::input(Shape shape) {
  Tensor tensor = activation();
  tensor.shape = std::move(shape);
  return must(builder_.add_input(std::move(tensor)));
}

TensorId GraphMaker::random_constant(DType type, Shape shape, double largest, int32_t zero_point) {
  return with_element_type(type, [&]<typename T>(T /*zero*/) {
    std::vector<T> values(element_count(shape));
    for (T& value : values)
      value = static_cast<T>(largest * static_cast<double>(between(-30'000, 30'000)) / 30'000);
    return must(builder_.add_constant({.type = type,
                                       .shape = std::move(shape),
                                       .zero_point = zero_point,
                                       .data = Bytes(std::move(values))}));
  });
}

TensorId GraphMaker::constant(Shape shape) {
  return random_constant(type_, std::move(shape), is_float() ? 1 : range_of(type_).high);
}

TensorId GraphMaker::convolution(TensorId x, Window window, int64_t channels, int64_t groups,
                                 Arithmetic arithmetic) {
  const Shape kernel = {channels, window.y.size, window.x.size, shape(x)[3] / groups};
  const double gain = 1 / std::sqrt(static_cast<double>(element_count(kernel, 1)));
  const Tensor output = activation();
  Convolution op{window, groups, {}, clamp(output.zero_point), arithmetic.rounding};
  if (is_float()) {
    return layer("CONV_2D", op, {x, random_constant(type_, kernel, gain), constant({channels})},
                 output);
  }
  for (int64_t channel = 0; channel < channels; ++channel)
    op.multipliers.push_back(around(0.01 * gain, op.rounding));
  const bool has_wide_bias = type_ == DType::kInt16 && op.rounding == Rounding::kOnce;
  return layer("CONV_2D", op,
               {x, random_constant(DType::kInt8, kernel, 127, arithmetic.weight_zero_point),
                random_constant(has_wide_bias ? DType::kInt64 : DType::kInt32, {channels},
                                has_wide_bias ? 1e6 : 3000)},
               output);
}

TensorId GraphMaker::matmul(TensorId a, TensorId b) {
  const Rounding rounding = random_rounding(shape(a)[2]);
  const double gain =
      (type_ == DType::kInt8 ? 1e-2 : 4e-5) / std::sqrt(static_cast<double>(shape(a)[2]));
  return layer("MATMUL", MatMul{around(gain, rounding), rounding}, {a, b}, activation());
}

TensorId GraphMaker::pool(TensorId x, Pool::Kind kind, Window window) {
  return layer("POOL", Pool{kind, window, clamp(-100)}, {x}, builder_.tensor(x));
}

TensorId GraphMaker::mean(TensorId x, std::vector<int64_t> axes) {
  if (is_float()) return reduce(Reduce::Kind::kMean, x, std::move(axes));
  double count = 1;
  for (const int64_t axis : axes) count *= static_cast<double>(shape(x)[axis]);
  const Rounding rounding = between(0, 2) == 0 ? Rounding::kFloat32 : Rounding::kTwice;
  const Multiplier multiplier = around(1 / count, rounding);
  return layer("MEAN", Reduce{std::move(axes), multiplier, Reduce::Kind::kScaledSum, rounding}, {x},
               activation());
}

TensorId GraphMaker::reduce(Reduce::Kind kind, TensorId x, std::vector<int64_t> axes) {
  return layer("REDUCE", Reduce{std::move(axes), {}, kind}, {x}, builder_.tensor(x));
}

TensorId GraphMaker::binary(Binary::Kind kind, TensorId a, TensorId b) {
  using enum Binary::Kind;
  Binary op{.kind = kind};
  const Tensor output = op.is_comparison() ? Tensor{.type = DType::kBool} : activation();
  const bool selects = kind == kMaximum || kind == kMinimum;
  if (!selects && !op.is_comparison()) op.clamp = clamp(output.zero_point);
  if (!is_float() && !(selects && between(0, 1) == 0)) {
    const bool is_int8 = type_ == DType::kInt8;
    int32_t headroom = is_int8 ? 20 : 14;
    double gain = std::ldexp(2, -headroom);
    if (kind == kMultiply || kind == kPrelu) gain = is_int8 ? 0x1p-7 : 0x1p-15;
    if (kind == kDivide) gain = 20;
    if (kind == kSquaredDifference) {
      headroom = is_int8 ? 7 : 0;
      gain = is_int8 ? 0x1p-19 : 0x1p-13;
    }
    op.scaling = {headroom, {around(0.3), around(kind == kPrelu ? gain : 0.3), around(gain)}};
    if (kind <= kMinimum && between(0, 3) == 0) {
      const Rounding rule = Rounding::kFloat32;
      const double steps = kind == kMultiply ? (is_int8 ? 100 : 3e4) : 2;
      op.scaling = {0, {around(1, rule), around(1, rule), around(steps, rule)}, rule};
    }
  }
  return layer(kind == kAdd ? "ADD" : "BINARY", op, {a, b}, output);
}

TensorId GraphMaker::lookup(TensorId x) {
  if (is_float()) return layer("TANH", Unary{Unary::Kind::kTanh}, {x}, activation());
  const TensorId table = constant({int64_t{1} << 8 * size_of(builder_.tensor(x).type)});
  return layer("LOOKUP", Lookup{}, {x, table}, activation());
}

TensorId GraphMaker::softmax(TensorId x) {
  if (is_float()) return layer("SOFTMAX", Softmax{}, {x}, activation());
  return layer("SOFTMAX", Softmax{around(0x1p22)}, {x}, {.scale = 1, .zero_point = -128});
}

TensorId GraphMaker::move(Primitive op, std::vector<TensorId> inputs) {
  const Tensor like = builder_.tensor(inputs[0]);
  return layer("MOVE", std::move(op), std::move(inputs), like);
}

Graph GraphMaker::build(std::vector<TensorId> outputs) && {
  return must(std::move(builder_).build(std::move(outputs)));
}

Graph one_convolution(Shape input, Window window, int64_t channels, int64_t groups) {
  GraphMaker maker(static_cast<uint32_t>(element_count(input)));
  const TensorId output =
      maker.convolution(maker.input(std::move(input)), window, channels, groups);
  return std::move(maker).build({output});
}

}  // namespace tegula::testing
