#include "backends/plain/arithmetic.h"
#include "embedded/row_functions.h"
#include "import/tflite/ops/fixed_point.h"
#include "import/tflite/ops/table.h"

// Functions of one value. Each quantized one becomes a table.
namespace tegula::tflite {
namespace {

using enum Unary::Kind;

int64_t rescale(int32_t x, Multiplier multiplier) {
  return tg_rescale(x, multiplier.fraction, multiplier.exponent);
}

// `entry` maps an input minus its zero point to an output minus its zero point.
void produce_table(const Operator& op, const std::function<int64_t(int32_t)>& entry,
                   Clamp range = {}) {
  const Value input = quantized(op.input());
  const Value output = quantized(op.output());
  const IntegerRange limits = range_of(output.type, range);
  op.produce(look_up(input, tabulate(input, output, [&](int32_t stored) {
                       return std::clamp<int64_t>(
                           entry(stored - input.zero_point) + output.zero_point, limits.low,
                           limits.high);
                     })));
}

// Tabulates `function`: directly in float32 for 8 bits, and by interpolating 513 points for 16.
void produce_function(const Operator& op, const std::function<float(float)>& function) {
  const Value input = quantized(op.input());
  const float output_scale = quantized(op.output()).scale;
  if (input.type == DType::kInt16) {
    const std::vector<int16_t> curve = curve_of<float>(function, input.scale, 0, output_scale);
    // With a nonzero zero point, some values fall outside the curve's range.
    return produce_table(op, [&](int32_t x) {
      return tg_interpolate(curve.data(), tg_clamp(x, INT16_MIN, INT16_MAX));
    });
  }
  const float inverse = 1 / output_scale;
  produce_table(op, [&](int32_t x) {
    return cast_element<int64_t>(
        std::round(function(input.scale * static_cast<float>(x)) * inverse));
  });
}

void lower_function(const Operator& op, Unary::Kind kind) {
  if (op.input().is_float()) return op.produce(unary(kind, op.input()));
  produce_function(op, [=](float x) { return plain::unary_result(kind, x); });
}

void lower_relu(const Operator& op, Clamp limits) {
  const Value input = op.input();
  const Value output = op.output();
  if (!input.is_quantized()) return op.produce(clamp(input, limits));
  if (op.follows(Numerics::kTflm) && limits.high == 6) {
    const IntegerRange range = range_of(input.type, stored_range(limits, input));
    return op.produce(look_up(input, tabulate(input, output, [&](int32_t stored) {
                                return tg_clamp(stored, range.low, range.high);
                              })));
  }
  const Multiplier multiplier = multiplier_for(op.ratio(input.scale, 1, quantized(output).scale));
  produce_table(
      op, [&](int32_t x) { return rescale(x, multiplier); }, stored_range(limits, output));
}

void lower_leaky_relu(const Operator& op) {
  const Value input = op.input();
  const float alpha = op.options<file::LeakyReluOptions>().alpha();
  if (input.is_float())
    return op.produce(binary(Binary::Kind::kPrelu, input, number(input, alpha)));
  const Multiplier above = multiplier_for(op.ratio(input.scale, 1, quantized(op.output()).scale));
  const Multiplier below = multiplier_for(op.ratio(input.scale, alpha, op.output().scale));
  produce_table(op, [&](int32_t x) { return rescale(x, x >= 0 ? above : below); });
}

// x times a ramp from 0 to 1, both in 16-bit fixed point.
void lower_hard_swish(const Operator& op) {
  if (op.input().type != DType::kInt8) return lower_function(op, kHardSwish);
  const float fine_scale = op.input().scale / 128;
  const Multiplier to_output = multiplier_for(fine_scale / quantized(op.output()).scale);
  const Multiplier to_ramp = multiplier_for(fine_scale / (3.0F / 32768));
  if (to_output.exponent > 0) refuse("its input's scale is over 128 times its output's");
  const auto saturated = [](int64_t x) { return std::clamp<int64_t>(x, INT16_MIN, INT16_MAX); };
  const auto times = [&](int64_t x, Multiplier by) {
    return (x * saturated((int64_t{by.fraction} + (1 << 15)) >> 16) + (1 << 14)) >> 15;
  };
  produce_table(op, [&](int32_t x) {
    const int64_t fine = int64_t{x} * 128;
    const int exponent = to_ramp.exponent;
    const int64_t ramp =
        exponent > 0
            ? saturated(2 * times(saturated(fine * (int64_t{1} << (exponent - 1))), to_ramp))
            : tg_divide_by_power_of_two(static_cast<int32_t>(times(fine, to_ramp)), -exponent);
    const int64_t product = ((ramp + (1 << 15)) >> 1) * times(fine, to_output) / (1 << 15);
    return tg_divide_by_power_of_two(static_cast<int32_t>(product), -to_output.exponent);
  });
}

void lower_int16_sigmoid(const Operator& op, Sigmoid function) {
  const float scale = quantized(op.input()).scale;
  const float power = std::log2(scale) + 12;
  const bool is_near_power =
      std::abs(power - std::round(power)) < 1e-3F &&
      (std::round(power) == 0 || (std::round(power) == 1 && function == Sigmoid::kTanh));
  double factor = is_near_power ? 3 * std::exp2(std::round(power)) : scale * 12288.0;
  int shift = 0;
  for (; !is_near_power && factor <= INT16_MAX / 2.0 && shift <= 30; ++shift) factor *= 2;
  const auto whole = static_cast<int32_t>(std::min<double>(factor, INT32_MAX));
  produce_table(op, [&](int32_t x) { return sigmoid_by_table(function, x, whole, shift); });
}

void lower_sigmoid(const Operator& op, Sigmoid function) {
  const Value input = op.input();
  const bool is_tanh = function == Sigmoid::kTanh;
  if (input.type == DType::kInt16) return lower_int16_sigmoid(op, function);
  if (input.is_float() || !op.follows(Numerics::kTflm))
    return lower_function(op, is_tanh ? kTanh : kLogistic);

  const Multiplier to_q27 = multiplier_for(std::ldexp(quantized(input).scale, 27));
  const double radius = std::floor(std::ldexp(15, 27 - to_q27.exponent));
  op.produce(look_up(input, tabulate(input, op.output(), [&](int32_t stored) {
                       const int32_t x = stored - input.zero_point;
                       if (std::abs(x) >= radius) return x <= -radius ? INT8_MIN : INT8_MAX;
                       const int32_t y = sigmoid_by_series(
                           function, static_cast<int32_t>(rescale(x, to_q27)), 4, 32);
                       return is_tanh ? tg_divide_by_power_of_two(y, 24)
                                      : tg_divide_by_power_of_two(y, 23) - 128;
                     })));
}

void lower_abs(const Operator& op) {
  const Value input = op.input();
  if (input.is_float()) return lower_function(op, kAbs);
  if (!input.is_quantized())
    return op.produce(binary(Binary::Kind::kMaximum, input, number(input, 0) - input));
  const Multiplier multiplier =
      multiplier_for(op.ratio(input.scale, 1, quantized(op.output()).scale));
  produce_table(op, [&](int32_t x) { return rescale(std::abs(x), multiplier); });
}

// Values outside the domain saturate, where TFLite would fail the run.
void lower_rsqrt(const Operator& op) {
  const Value input = op.input();
  if (input.is_float()) return lower_function(op, kRsqrt);
  const float output_scale = quantized(op.output()).scale;
  if (input.type == DType::kInt16 && !op.follows(Numerics::kTflm)) {
    return produce_function(
        op, [=](float x) { return x > 0 ? 1 / std::sqrt(x) : INT16_MAX * output_scale; });
  }
  constexpr int kSpareBits = 20;
  const float scale = quantized(input).scale;
  const Multiplier multiplier =
      multiplier_for(1 / (op.follows(Numerics::kTflite) ? std::sqrt(scale) * output_scale
                                                        : std::sqrt(double{scale}) * output_scale));
  produce_table(op, [&](int32_t x) -> int64_t {
    if (x <= 0) return INT32_MAX;
    const tg_multiplier root = tg_inverse_square_root(x);
    return tg_rescale(tg_rescale(1, root.fraction, root.exponent + kSpareBits), multiplier.fraction,
                      multiplier.exponent - kSpareBits);
  });
}

// Only LiteRT has a quantized form, which truncates.
void lower_sqrt(const Operator& op) {
  const Value input = op.input();
  if (input.is_float()) return lower_function(op, kSqrt);
  const float output_scale = op.output().scale;
  produce_table(op, [&](int32_t x) {
    return cast_element<int64_t>(std::sqrt(input.scale * static_cast<float>(x)) / output_scale);
  });
}

void lower_log(const Operator& op) {
  if (op.input().is_float()) return lower_function(op, kLog);
  const Value output = op.output();
  const float least =
      static_cast<float>(range_of(output.type).low - output.zero_point) * output.scale;
  produce_function(op, [=](float x) { return x > 0 ? std::log(x) : least; });
}

void lower_negate(const Operator& op) {
  const Value input = op.input();
  if (input.is_quantized()) return produce_function(op, std::negate<>());
  op.produce(input * number(input, -1));
}

void lower_square(const Operator& op) {
  if (op.input().is_quantized()) return produce_function(op, [](float x) { return x * x; });
  op.produce(op.input() * op.input());
}

void lower_sign(const Operator& op) {
  if (op.input().type == DType::kInt32) return op.produce(clamp(op.input(), {-1, 1}));
  lower_function(op, kSignOrZero);
}

void lower_gelu(const Operator& op) {
  lower_function(op, op.options<file::GeluOptions>().is_approximate() ? kGeluByTanh : kGelu);
}

}  // namespace

Lowerings activation_lowerings() {
  const auto function = [](Unary::Kind kind) {
    return [=](const Operator& op) { lower_function(op, kind); };
  };
  const auto relu = [](Clamp limits) {
    return [=](const Operator& op) { lower_relu(op, limits); };
  };
  const auto sigmoid = [](Sigmoid kind) {
    return [=](const Operator& op) { lower_sigmoid(op, kind); };
  };
  return {
      {"ABS", lower_abs},
      {"CEIL", function(kCeil)},
      {"COS", function(kCos)},
      {"ELU", function(kElu)},
      {"EXP", function(kExp)},
      {"FLOOR", function(kFloor)},
      {"GELU", lower_gelu},
      {"HARD_SWISH", lower_hard_swish},
      {"LEAKY_RELU", lower_leaky_relu},
      {"LOG", lower_log},
      {"LOGISTIC", sigmoid(Sigmoid::kLogistic)},
      {"NEG", lower_negate},
      {"RELU", relu({0, INFINITY})},
      {"RELU6", relu({0, 6})},
      {"RELU_0_TO_1", relu({0, 1})},
      {"RELU_N1_TO_1", relu({-1, 1})},
      {"ROUND", function(kRound)},
      {"RSQRT", lower_rsqrt},
      {"SIGN", lower_sign},
      {"SIN", function(kSin)},
      {"SQRT", lower_sqrt},
      {"SQUARE", lower_square},
      {"TANH", sigmoid(Sigmoid::kTanh)},
  };
}

}  // namespace tegula::tflite
