#include "import/onnx/ops/table.h"
#include "import/onnx/tensors.h"

// Functions of one element.
namespace tegula::onnx {
namespace {

using enum Binary::Kind;
using enum Unary::Kind;
using X = const Value&;
using Op = const Operator&;

constexpr Clamp kPositive{.low = 0};

Value less(X a, X b) { return binary(kLess, a, b); }
Value negated(X x) { return x * number(x, -1); }
Value sign(X x) { return x.is_float() ? unary(kSign, x) : clamp(x, {-1, 1}); }

// The rounding error of 1 + x cancels in the quotient.
Value log_of_one_plus(X x) {
  const Value one = number(x, 1);
  const Value sum = x + one;
  const Value near = unary(kLog, sum) * (x / (sum - one));
  return select(binary(kEqual, sum, one), x, select(less(x, one), near, unary(kLog, sum)));
}

// Elu is exp(x) - 1 for negative numbers.
Value exp_less_one(X x) {
  return select(less(x, number(x, 0)), unary(kElu, x),
                negated(unary(kElu, negated(x)) * unary(kExp, x)));
}

Value softplus(X x) {
  const Value power = unary(kExp, negated(magnitude(x)));
  const Value sum = power + number(x, 1);
  // What the sum has rounded away, times the logarithm's slope.
  const Value rest = (power - (sum - number(x, 1))) / sum;
  return clamp(x, kPositive) + (unary(kLog, sum) + rest);
}

// tanh(log(1 + p)) is n / (n + 2), where n is p * (p + 2). Past this limit, it rounds to 1.
Value mish(X x) {
  const Value power = unary(kExp, clamp(x, {.high = 20}));
  const Value n = power * (power + number(x, 2));
  return x * (n / (n + number(x, 2)));
}

Value elu(X x, float alpha) {
  return alpha == 1 ? unary(kElu, x) : binary(kPrelu, unary(kElu, x), number(x, alpha));
}

Value arcsine(X x) {
  const Value one = number(x, 1);
  return unary(kAtan, x / unary(kSqrt, (one - x) * (one + x)));
}

Value arccosine(X x) {
  const Value one = number(x, 1);
  return unary(kAtan, unary(kSqrt, (one - x) / (one + x))) * number(x, 2);
}

// Above this, asinh and acosh are a logarithm plus a constant, which avoids a square that could
// overflow.
constexpr float kLogarithmic = 1e9F;

Value growth_past_limit(X x) {
  return unary(kLog, clamp(x, {.low = kLogarithmic}) / number(x, kLogarithmic));
}

Value area_sine(X x) {
  const Value one = number(x, 1);
  const Value size = magnitude(x);
  const Value near = clamp(size, {.high = kLogarithmic});
  const Value square = near * near;
  return sign(x) * (log_of_one_plus(near + square / (one + unary(kSqrt, one + square))) +
                    growth_past_limit(size));
}

Value area_cosine(X x) {
  const Value above = clamp(x, {.high = kLogarithmic}) - number(x, 1);
  return log_of_one_plus(above + unary(kSqrt, above) * unary(kSqrt, above + number(x, 2))) +
         growth_past_limit(x);
}

Value area_tangent(X x) {
  const Value size = magnitude(x);
  return sign(x) * log_of_one_plus((size + size) / (number(x, 1) - size)) * number(x, 0.5);
}

// exp(|x|) / 2, computed so that it stays finite slightly beyond where exp(|x|) overflows.
Value half_exponential(X x) {
  const Value root = unary(kExp, magnitude(x) * number(x, 0.5));
  return root * number(x, 0.5) * root;
}

Value hyperbolic_sine(X x) {
  return negated(sign(x) * unary(kElu, magnitude(x) * number(x, -2))) * half_exponential(x);
}

Value hyperbolic_cosine(X x) {
  const Value half = half_exponential(x);
  return half + number(x, 0.25) / half;
}

double largest_float(int32_t code, X x) {
  if (code == kHalfCode) return 65504;
  if (code == kBrainFloatCode) return 0x1.FEp127;
  return x.is_float64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
}

// An omitted limit defaults to the type's finite limit, so an infinity becomes finite. A limit of
// NaN means no limit.
Value clip(Op op, X x) {
  const double largest = largest_float(op.operand().source_type(), x);
  const auto limit = [&](size_t i, const char* name, double otherwise) -> std::optional<Value> {
    if (!op.has_input(i)) {
      if (!x.is_float()) return std::nullopt;
      return number(x, op.has(name) ? op.real(name, 0) : otherwise);
    }
    const Value given = reshape(op.input(i), {});
    if (!given.is_float()) return given;
    return select(binary(kEqual, given, given), given, number(given, otherwise * INFINITY));
  };
  const std::optional<Value> low = limit(1, "min", -largest);
  const std::optional<Value> high = limit(2, "max", largest);
  if (x.type == DType::kFloat32 && low && high && low->is_constant() && high->is_constant()) {
    const auto top = static_cast<float>(number_of(*high));
    return clamp(x, {std::min(static_cast<float>(number_of(*low)), top), top});
  }
  const Value raised = low ? binary(kMaximum, x, *low) : x;
  return high ? binary(kMinimum, raised, *high) : raised;
}

Value shrink(Op op, X x) {
  const float bias = op.real("bias", 0);
  const float limit = op.real("lambd", 0.5F);
  const Value real = x.is_float() ? x : cast(x, float64_kind());
  const auto plus = [&](float term) {
    return x.is_float() || term == std::floor(term) ? x + number(x, term)
                                                    : cast(real + number(real, term), x);
  };
  return select(less(real, number(real, -limit)), plus(bias),
                select(less(number(real, limit), real), plus(-bias), number(x, 0)));
}

Value is_infinite(Op op, X x) {
  const auto equals = [&](const char* flag, float infinity) {
    return binary(kEqual, x, number(x, op.flag(flag, true) ? infinity : NAN));
  };
  return binary(kMaximum, equals("detect_positive", INFINITY),
                equals("detect_negative", -INFINITY));
}

Results lower_cast_like(Op op) {
  return cast_to(op.operand(), inheriting(op.operand(1), {}).source_type());
}

Results lower_dropout(Op op) {
  if (op.has_input(2) && number_of(op.constant(2, "training_mode")) != 0 &&
      (!op.has_input(1) || number_of(op.constant(1, "ratio")) != 0))
    refuse("it is in training mode");
  if (!op.wants_output(1)) return op.operand();
  const DType mask = op.opset < 10 ? DType::kFloat32 : DType::kBool;
  return {{op.operand(), filled(kind(mask), op.operand().shape(), 1)}};
}

Lowering with_settings(Value (*function)(Op, X), std::string_view attributes) {
  return {
      [=](Op op) { return map_elements(op, op.operand(), [&](X x) { return function(op, x); }); },
      attributes};
}

Lowering of(Value (*function)(X)) {
  return {[=](Op op) { return map_elements(op, op.operand(), function); }};
}

Lowering of(Unary::Kind function) {
  return {[=](Op op) {
    return map_elements(op, op.operand(), [=](X x) { return unary(function, x); });
  }};
}

}  // namespace

Operand map_elements(Op op, const Operand& x, const std::function<Value(X)>& function) {
  if (x.stored().is_empty())
    return x.plain().with(empty(function(number(x.plain().stored(), 1)), x.stored().shape));
  if (x.is_8_bit() && x.is_computed() && op.target) {
    const Value steps = all_values(x.stored());
    const Value real = function(dequantize(steps));
    if (real.is_constant() && real.is_float()) {
      const Value table = quantize(real, *op.target);
      const bool changes =
          !is_quantized_alike(table, steps) || numbers_of(table) != numbers_of(steps);
      return changes ? x.with(look_up(x.stored(), table)) : x;
    }
  }
  const Operand plain = x.plain();
  return plain.with(function(plain.stored()));
}

Lowerings activation_lowerings() {
  return {
      {"Abs", of(magnitude)},
      {"Acos", of(arccosine)},
      {"Acosh", of(area_cosine)},
      {"Asin", of(arcsine)},
      {"Asinh", of(area_sine)},
      {"Atan", of(kAtan)},
      {"Atanh", of(area_tangent)},
      {"Cast",
       {[](Op op) { return cast_to(op.operand(), static_cast<int32_t>(op.integer("to"))); },
        "to saturate round_mode"}},
      {"CastLike", {lower_cast_like, "saturate round_mode"}},
      {"Ceil", of(kCeil)},
      {"Celu", with_settings(
                   [](Op op, X x) {
                     const Value alpha = number(x, op.real("alpha", 1));
                     return clamp(x, kPositive) +
                            clamp(alpha * exp_less_one(x / alpha), {.high = 0});
                   },
                   "alpha")},
      {"Clip", with_settings(clip, "min max")},
      {"Cos", of(kCos)},
      {"Cosh", of(hyperbolic_cosine)},
      {"Dropout", {lower_dropout, "ratio seed"}},
      {"Elu", with_settings([](Op op, X x) { return elu(x, op.real("alpha", 1)); }, "alpha")},
      {"Erf", of(kErf)},
      {"Exp", of(kExp)},
      {"Expm1", of(exp_less_one)},
      {"Floor", of(kFloor)},
      {"Gelu", with_settings(
                   [](Op op, X x) {
                     return unary(op.text("approximate", "none") == "tanh" ? kGeluByTanh : kGelu,
                                  x);
                   },
                   "approximate")},
      {"com.microsoft.Gelu", of(kGelu)},
      {"HardSigmoid", with_settings(
                          [](Op op, X x) {
                            return binary(kAdd, x * number(x, op.real("alpha", 0.2F)),
                                          number(x, op.real("beta", 0.5F)), {0, 1});
                          },
                          "alpha beta")},
      {"HardSwish", of(kHardSwish)},
      {"Identity", on_sequences([](Op op) { return op.operand(); })},
      {"IsInf", with_settings(is_infinite, "detect_negative detect_positive")},
      {"IsNaN", of([](X x) { return binary(kNotEqual, x, x); })},
      {"LeakyRelu",
       with_settings(
           [](Op op, X x) { return binary(kPrelu, x, number(x, op.real("alpha", 0.01F))); },
           "alpha")},
      {"Log", of(kLog)},
      {"Log1p", of(log_of_one_plus)},
      {"Mish", of(mish)},
      {"Neg", of(negated)},
      {"Not", of([](X x) { return binary(kEqual, x, number(x, 0)); })},
      {"Reciprocal", of([](X x) { return number(x, 1) / x; })},
      {"Relu", of([](X x) { return clamp(x, kPositive); })},
      {"Round", of(kRound)},
      {"Selu", with_settings(
                   [](Op op, X x) {
                     return elu(x, op.real("alpha", 1.67326319F)) *
                            number(x, op.real("gamma", 1.05070102F));
                   },
                   "alpha gamma")},
      {"Shrink", with_settings(shrink, "bias lambd")},
      {"Sigmoid", of(kLogistic)},
      {"Sign", of(sign)},
      {"Sin", of(kSin)},
      {"Sinh", of(hyperbolic_sine)},
      {"Softplus", of(softplus)},
      {"Softsign", of([](X x) { return x / (magnitude(x) + number(x, 1)); })},
      {"Sqrt", of(kSqrt)},
      {"Swish", with_settings(
                    [](Op op, X x) {
                      const float alpha = op.real("alpha", 1);
                      return x * unary(kLogistic, alpha == 1 ? x : x * number(x, alpha));
                    },
                    "alpha")},
      {"Tan", of([](X x) { return unary(kSin, x) / unary(kCos, x); })},
      {"Tanh", of(kTanh)},
      {"ThresholdedRelu", with_settings(
                              [](Op op, X x) {
                                return select(less(number(x, op.real("alpha", 1)), x), x,
                                              number(x, 0));
                              },
                              "alpha")},
  };
}

}  // namespace tegula::onnx
