#include "backends/kernel_constants.h"
#include "import/tflite/ops/table.h"
#include "import/tflite/scaling.h"

namespace tegula::tflite {
namespace {

using enum Binary::Kind;
using Scaling = Binary::Scaling;

// If one int8 operand is a single constant, the operation becomes a table of 256 entries.
void produce_scaled(const Operator& op, const Binary& binary, const Value& a, const Value& b) {
  const Value output = op.output();
  for (const bool first_varies : {true, false}) {
    const Value& varying = first_varies ? a : b;
    const Value& fixed = first_varies ? b : a;
    if (a.type != DType::kInt8 || !fixed.is_constant() || fixed.elements() != 1) continue;
    std::vector<Value> operands = {all_values(varying), reshape(fixed, {})};
    if (!first_varies) std::swap(operands[0], operands[1]);
    const Value result = look_up(varying, apply(binary, operands, output));
    return op.produce(reshape(result, must(broadcast_shape(a.shape, b.shape))));
  }
  op.produce(apply(binary, {a, b}, output));
}

// `scaling` gets the scales of both inputs and of the output.
template <typename MakeScaling>
void lower_binary(const Operator& op, Binary::Kind kind, file::Activation activation,
                  const MakeScaling& scaling) {
  const Value a = op.input(0);
  Value b = op.input(1);
  // Models with int16 activations keep their PRELU slopes in 8 bits.
  if (kind == kPrelu && a.type == DType::kInt16)
    b = cast(b, importing::kind(a.type, b.scale, b.zero_point));
  const Value output = op.output();
  const Clamp clamp = clamp_for(activation, output);
  if (!output.is_quantized()) return op.produce(binary(kind, a, b, clamp));
  produce_scaled(op, {kind, scaling(quantized(a).scale, quantized(b).scale, output.scale), clamp},
                 a, b);
}

std::optional<int> power_of_two(float scale) {
  const float power = std::log2(scale);
  if (std::abs(power - std::round(power)) >= 1e-3F) return std::nullopt;
  return static_cast<int>(std::round(power));
}

template <typename Options>
void lower_sum(const Operator& op, Binary::Kind kind) {
  const auto& options = op.options<Options>();
  const bool is_wide = op.output().type == DType::kInt16;
  const bool is_micro = op.follows(Numerics::kTflm);
  lower_binary(op, kind, options.activation(), [&](float a, float b, float output) -> Scaling {
    // If the int16 scales are all powers of two, rescaling is only a shift.
    const std::array powers = {power_of_two(a), power_of_two(b), power_of_two(output)};
    if (is_wide && !is_micro && op.has_options<Options>() && options.may_shift() && powers[0] &&
        powers[1] && powers[2] && std::max(*powers[0], *powers[1]) == *powers[2]) {
      return {0,
              {Multiplier{INT32_MAX, *powers[0] - *powers[2]},
               Multiplier{INT32_MAX, *powers[1] - *powers[2]}, kUnitMultiplier}};
    }
    return aligned_scaling(a, b, output, sum_headroom_bits(op.output().type));
  });
}

// Training can leave a product with a tiny scale. TFLite then shifts by more than 31, of which its
// processors take the low five bits.
Multiplier product_multiplier(double real) {
  if (!std::isfinite(real) || real <= INT32_MAX) return multiplier_for(real);
  const Multiplier huge = to_multiplier(real);
  return {huge.fraction, huge.exponent % 32};
}

void lower_multiply(const Operator& op) {
  const bool narrows = op.input().type == DType::kInt16 && op.output().type == DType::kInt8;
  lower_binary(op, kMultiply, op.options<file::MulOptions>().activation(),
               [&](float a, float b, float output) {
                 // From two Q0.15 values to Q0.7, whatever the scales say.
                 return Scaling{0,
                                {{{},
                                  {},
                                  narrows ? Multiplier{1 << 16, -8}
                                          : product_multiplier(op.ratio(a, b, output))}}};
               });
}
void lower_divide(const Operator& op) {
  lower_binary(op, kDivide, op.options<file::DivOptions>().activation(),
               [&](float a, float b, float output) {
                 return Scaling{
                     0,
                     {{{},
                       {},
                       multiplier_for(op.follows(Numerics::kTflite) ? a / (b * output)
                                                                    : a / (double{b} * output))}}};
               });
}

void lower_squared_difference(const Operator& op) {
  const int headroom_bits = op.output().type == DType::kInt16 ? 0 : 7;
  lower_binary(op, kSquaredDifference, file::Activation::None, [&](float a, float b, float output) {
    return aligned_scaling(a, b, output, headroom_bits, 2);
  });
}

void lower_prelu(const Operator& op) {
  lower_binary(op, kPrelu, file::Activation::None, [&](float a, float b, float output) {
    return Scaling{
        0, {{multiplier_for(op.ratio(a, 1, output)), {}, multiplier_for(op.ratio(a, b, output))}}};
  });
}

// These take the stored values as they are, whatever their scales.
void lower_stored(const Operator& op, Binary::Kind kind) {
  const Value a = op.input(0);
  const Value b = op.input(1);
  if (a.is_float() && !a.is_empty() && !b.is_empty() && (kind == kMaximum || kind == kMinimum)) {
    return op.produce(apply(Binary{.kind = kind, .only_compares = true}, {a, b}, a));
  }
  // Only a plain division fails the run at a divisor of 0.
  const bool may_fail = Binary{kind}.divides() && (!b.is_constant() || has_zero(b, b.data.data()));
  if (a.type != DType::kInt8 || kind == kPower || may_fail) return op.produce(binary(kind, a, b));
  produce_scaled(op, {kind, Scaling()}, a, b);
}

void lower_comparison(const Operator& op, Binary::Kind kind, bool swaps) {
  const Value a = op.input(swaps ? 1 : 0);
  const Value b = op.input(swaps ? 0 : 1);
  if (a.type != DType::kInt8 || a.scale == 0) return op.produce(binary(kind, a, b));
  produce_scaled(op, {kind, Scaling{8, {multiplier_for(a.scale), multiplier_for(b.scale)}}}, a, b);
}

void lower_add_n(const Operator& op) {
  if (op.output().is_quantized()) refuse("it has no quantized form");
  Value sum = op.input(0);
  for (size_t i = 1; op.has_input(i); ++i) sum = sum + op.input(i);
  op.produce(sum);
}

void lower_not(const Operator& op) {
  op.produce(binary(kEqual, op.input(), number(op.input(), 0)));
}

void lower_select(const Operator& op, bool condition_leads) {
  Value condition = op.input(0);
  if (condition_leads && condition.rank() == 1 && op.input(1).rank() > 1) {
    Shape shape(op.input(1).rank(), 1);
    shape[0] = condition.elements();
    condition = reshape(condition, shape);
  }
  const Value result = select(condition, op.input(1), op.input(2));
  // A single element keeps the rank that the file gives it.
  const Shape stored = op.output().shape;
  op.produce(result.elements() == 1 && stored == Shape(stored.size(), 1) ? reshape(result, stored)
                                                                         : result);
}

}  // namespace

Lowerings binary_lowerings() {
  const auto stored = [](Binary::Kind kind) {
    return [=](const Operator& op) { lower_stored(op, kind); };
  };
  const auto comparison = [](Binary::Kind kind, bool swaps = false) {
    return [=](const Operator& op) { lower_comparison(op, kind, swaps); };
  };
  return {
      {"ADD", [](const Operator& op) { lower_sum<file::AddOptions>(op, kAdd); }},
      {"ADD_N", lower_add_n},
      {"DIV", lower_divide},
      {"EQUAL", comparison(kEqual)},
      {"FLOOR_DIV", stored(kFloorDivide)},
      {"FLOOR_MOD", stored(kFloorModulo)},
      {"GREATER", comparison(kLess, true)},
      {"GREATER_EQUAL", comparison(kLessEqual, true)},
      {"LESS", comparison(kLess)},
      {"LESS_EQUAL", comparison(kLessEqual)},
      {"LOGICAL_AND", stored(kMinimum)},
      {"LOGICAL_NOT", lower_not},
      {"LOGICAL_OR", stored(kMaximum)},
      {"MAXIMUM", stored(kMaximum)},
      {"MINIMUM", stored(kMinimum)},
      {"MUL", lower_multiply},
      {"NOT_EQUAL", comparison(kNotEqual)},
      {"POW", stored(kPower)},
      {"PRELU", lower_prelu},
      {"SELECT", [](const Operator& op) { lower_select(op, true); }},
      {"SELECT_V2", [](const Operator& op) { lower_select(op, false); }},
      {"SQUARED_DIFFERENCE", lower_squared_difference},
      {"SUB", [](const Operator& op) { lower_sum<file::SubOptions>(op, kSubtract); }},
  };
}

}  // namespace tegula::tflite
