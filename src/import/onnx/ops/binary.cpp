#include <algorithm>

#include "graph/kinds.h"
#include "graph/quantization.h"
#include "import/onnx/ops/table.h"

// Functions of elements from several tensors, which broadcast.
namespace tegula::onnx {
namespace {

using enum Binary::Kind;
using X = const Value&;
using Function = std::function<Value(X, X)>;

Operand combine(const Operator& op, const Operand& a, const Operand& b, const Function& function) {
  for (const bool first_varies : {true, false}) {
    const Operand& varying = first_varies ? a : b;
    const Operand& fixed = first_varies ? b : a;
    if (fixed.is_computed() || fixed.stored().elements() != 1) continue;
    const Value other = reshape(fixed.value(), {});
    return map_elements(op, varying.with_rank(fixed.rank()), [&](X x) {
      return first_varies ? function(x, other) : function(other, x);
    });
  }
  const std::vector<Operand> both = aligned({a.plain(), b.plain()});
  return both[0].with(function(both[0].stored(), both[1].stored()));
}

// 8-bit tensors stay 8-bit, with the bytes that dequantizing, computing and quantizing give.
Operand arithmetic(const Operator& op, Binary::Kind kind, const Operand& a, const Operand& b) {
  const auto is_scalar = [](const Operand& x) {
    return !x.is_computed() && x.stored().elements() == 1;
  };
  if (!op.target || !is_basic_arithmetic(kind) || !a.is_8_bit() || !b.is_8_bit() || is_scalar(a) ||
      is_scalar(b)) {
    return combine(op, a, b, [=](X x, X y) {
      return is_basic_arithmetic(kind) && !Binary{kind}.chooses_a_value()
                 ? unscaled(binary(kind, x, y))
                 : binary(kind, x, y);
    });
  }
  const std::vector<Operand> both = aligned({a, b});
  const Binary::Scaling scaling{
      .multipliers = {float32_multiplier(a.stored().scale), float32_multiplier(b.stored().scale),
                      float32_multiplier(op.target->scale)},
      .rounding = Rounding::kFloat32};
  return both[0].with(
      apply(Binary{kind, scaling}, {both[0].stored(), both[1].stored()}, *op.target));
}

// Folds all the operands with `kind`. Partial results must not take the output's quantization.
Operand reduced(const Operator& op, Binary::Kind kind) {
  const std::vector<Operand> all = op.operands();
  Operator partial = op;
  if (all.size() > 2) partial.target.reset();
  Operand result = all[0];
  for (size_t i = 1; i < all.size(); ++i) result = arithmetic(partial, kind, result, all[i]);
  return result;
}

Results lower_mean(const Operator& op) {
  Operator real = op;
  real.target.reset();
  const auto count = static_cast<double>(op.inputs.size());
  return map_elements(real, reduced(real, kAdd), [=](X x) { return x / number(x, count); });
}

// A power with an integer exponent. Casting an exponent past 2^24 to float32 loses its parity, so
// the sign of an odd power is restored separately.
Value whole_power(X base, X exponent) {
  const Value result = binary(kPower, base, cast(exponent, base));
  const auto is_exact = [](double whole) { return std::abs(whole) <= 0x1p24; };
  if (size_of(exponent.type) < 4 ||
      (exponent.is_constant() && std::ranges::all_of(numbers_of(exponent), is_exact)))
    return result;
  // -0 is negative too.
  const Value is_negative = binary(kLess, base + number(base, 1) / base, number(base, 0));
  const Value is_odd =
      cast(binary(kFloorModulo, exponent, number(exponent, 2)), kind(DType::kBool));
  return select(binary(kMinimum, is_odd, is_negative), magnitude(result) * number(base, -1),
                result);
}

// With a float exponent, an integer's power is rounded to a float64.
Value integer_power(X base, X exponent) {
  const Value wide = kind(DType::kInt64);
  if (!exponent.is_float())
    return cast(binary(kPower, cast(base, wide), cast(exponent, wide)), base);
  const Value real = float64_kind();
  const auto is_whole = [](double value) {
    return value == std::floor(value) && std::abs(value) <= 0x1p24;
  };
  // An integer exponent needs no float64 pow, so this also runs on a microcontroller.
  if (exponent.is_constant() && std::ranges::all_of(numbers_of(exponent), is_whole))
    return cast(cast(integer_power(cast(base, wide), cast(exponent, wide)), real), base);
  return cast(binary(kPower, cast(base, real), cast(exponent, real)), base);
}

Value power(X base, X exponent) {
  const double fixed = exponent.is_constant() && exponent.shape.empty() ? number_of(exponent) : 0;
  if (fixed == 2) return base * base;
  if (fixed == 3) return base * base * base;
  if (fixed == 0.5 && base.is_float()) {
    return select(binary(kEqual, base, number(base, -INFINITY)), number(base, INFINITY),
                  unary(Unary::Kind::kSqrt, base));
  }
  if (base.type == exponent.type && base.is_float() == exponent.is_float())
    return binary(kPower, base, exponent);
  if (!base.is_float()) return integer_power(base, exponent);
  return exponent.is_float() ? cast(binary(kPower, base, exponent), base)
                             : whole_power(base, exponent);
}

// With the sign of `a`, as C has it.
Value remainder(X a, X b) {
  if (!a.is_float()) return a - a / b * b;
  const Value size = binary(kFloorModulo, unary(Unary::Kind::kAbs, a), unary(Unary::Kind::kAbs, b));
  return size * unary(Unary::Kind::kSign, a);
}

Results lower_mod(const Operator& op) {
  return combine(op, op.operand(0), op.operand(1), [&](X a, X b) {
    return op.flag("fmod") ? remainder(a, b) : binary(kFloorModulo, a, b);
  });
}

Results lower_where(const Operator& op) {
  std::vector<Operand> all = unified(op, {op.operand(1), op.operand(2)});
  all.push_back(op.operand(0));
  all = aligned(all);
  const Value chosen = select(all[2].stored(), all[0].stored(), all[1].stored());
  return all[0].with(chosen).typed(op.operand(1).source_type());
}

}  // namespace

Lowerings binary_lowerings() {
  const auto of = [](Binary::Kind kind, size_t first = 0) -> Lowering {
    return {[=](const Operator& op) {
      return arithmetic(op, kind, op.operand(first), op.operand(1 - first));
    }};
  };
  const auto of_many = [](Binary::Kind kind) -> Lowering {
    return {[=](const Operator& op) { return reduced(op, kind); }};
  };
  return {
      {"Add", of(kAdd)},
      {"And", of(kMinimum)},
      {"Div", of(kDivide)},
      {"Equal", of(kEqual)},
      {"Greater", of(kLess, 1)},
      {"GreaterOrEqual", of(kLessEqual, 1)},
      {"Less", of(kLess)},
      {"LessOrEqual", of(kLessEqual)},
      {"Max", of_many(kMaximum)},
      {"Mean", {lower_mean}},
      {"Min", of_many(kMinimum)},
      {"Mod", {lower_mod, "fmod"}},
      {"Mul", of(kMultiply)},
      {"Or", of(kMaximum)},
      {"PRelu", of(kPrelu)},
      {"Pow",
       {[](const Operator& op) { return combine(op, op.operand(0), op.operand(1), power); }}},
      {"Sub", of(kSubtract)},
      {"Sum", of_many(kAdd)},
      {"Where", {lower_where}},
      {"Xor", of(kNotEqual)},
  };
}

}  // namespace tegula::onnx
