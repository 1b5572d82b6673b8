#include "import/float64.h"

#include <algorithm>

#include "base/overloaded.h"
#include "import/arithmetic.h"
#include "import/movement.h"

namespace tegula::importing {
namespace {

// A float32 joins in as the same number: lowerings make their constants in that type.
Value float64_pair(Binary::Kind kind, const Value& a, const Value& b) {
  if (!a.is_float() || !b.is_float()) refuse("one input is float64, and the other an integer");
  const Shape shape = must(broadcast_shape(a.shape, b.shape));
  const auto side = [&](const Value& x) {
    return x.elements() == 1 ? to_float64(x) : broadcast(to_float64(x), shape);
  };
  return apply(Float64{.kind = Float64::Kind::kBinary, .binary = kind}, {side(a), side(b)},
               Binary::compares(kind) ? importing::kind(DType::kBool) : float64_kind());
}

Value float64_within(Value x, Clamp range) {
  if (range.low > -INFINITY) x = binary(Binary::Kind::kMaximum, x, number(x, range.low));
  return range.high < INFINITY ? binary(Binary::Kind::kMinimum, x, number(x, range.high)) : x;
}

// Each round combines one half of an axis with the other.
Value float64_reduced(const Reduce& op, Value x) {
  using enum Reduce::Kind;
  const Binary::Kind step = op.kind == kProduct ? Binary::Kind::kMultiply
                            : op.kind == kMax   ? Binary::Kind::kMaximum
                            : op.kind == kMin   ? Binary::Kind::kMinimum
                                                : Binary::Kind::kAdd;
  double count = 1;
  for (const int64_t axis : op.axes) {
    count *= static_cast<double>(x.shape[axis]);
    while (x.shape[axis] > 1) {
      const int64_t half = x.shape[axis] / 2;
      x = concatenate({binary(step, take(x, axis, {0, half}), take(x, axis, {half, half})),
                       take(x, axis, {2 * half, x.shape[axis] % 2})},
                      axis);
    }
  }
  return op.kind == kMean ? x / number(x, count) : x;
}

Value float64_softmax(const Value& x) {
  const Value powers = unary(Unary::Kind::kExp, x - reduce(Reduce::Kind::kMax, x, {-1}));
  return powers / reduce(Reduce::Kind::kSum, powers, {-1});
}

// Integers in the same order as the numbers, with NaN the largest.
Value float64_ranks(const Value& x) {
  using enum Binary::Kind;
  const Value bits = apply(Reshape{x.shape}, {x}, kind(DType::kInt64));
  const auto exactly = [&](int64_t value) { return reshape(integer_list({value}, bits.type), {}); };
  const Value ranks = select(binary(kLess, bits, exactly(0)), exactly(INT64_MIN) - bits, bits);
  return select(binary(kEqual, x, x), ranks, exactly(INT64_MAX));
}

}  // namespace

bool computes_in_float64(const Primitive& op, const std::vector<Value>& inputs) {
  const auto* scatter = std::get_if<Scatter>(&op);
  if ((scatter != nullptr && !scatter->join) || std::holds_alternative<Recode>(op) ||
      std::holds_alternative<LoopBegin>(op) || std::holds_alternative<LoopEnd>(op))
    return false;
  return std::ranges::any_of(inputs, &Value::is_float64) && !std::holds_alternative<Float64>(op) &&
         !std::holds_alternative<Reshape>(op) && !std::holds_alternative<StridedCopy>(op) &&
         !std::holds_alternative<Select>(op) && !std::holds_alternative<Gather>(op);
}

Value apply_in_float64(const Primitive& op, const std::vector<Value>& inputs, const Value& like) {
  const Value& x = inputs[0];
  return std::visit(
      Overloaded{[&](const Binary& own) {
                   return float64_within(float64_pair(own.kind, x, inputs[1]), own.clamp);
                 },
                 [&](const Unary& own) {
                   return float64_within(
                       own.kind == Unary::Kind::kIdentity
                           ? x
                           : apply(Float64{Float64::Kind::kUnary, own.kind}, {x}, x),
                       own.clamp);
                 },
                 [&](const Reduce& own) { return float64_reduced(own, x); },
                 [&](const Softmax& /*own*/) { return float64_softmax(x); },
                 [&](const TopK& own) { return apply(own, {float64_ranks(x)}, like); },
                 [](const auto& /*own*/) -> Value {
                   refuse("it cannot compute in float64; export the model with float32");
                 }},
      op);
}

Value to_float64(const Value& value) {
  if (value.is_float64) return value;
  const bool is_wide = value.type == DType::kFloat32 || value.type == DType::kInt64;
  return apply(Float64{Float64::Kind::kWiden}, {is_wide ? value : cast(value, kind(DType::kInt64))},
               float64_kind());
}

Value from_float64(const Value& value, const Value& like) {
  if (like.is_float64) return value;
  if (like.type == DType::kBool) return binary(Binary::Kind::kNotEqual, value, number(value, 0));
  const Value wide = apply(Float64{Float64::Kind::kNarrow}, {value},
                           kind(like.is_float() ? DType::kFloat32 : DType::kInt64));
  return like.type == wide.type ? wide : cast(wide, like);
}

}  // namespace tegula::importing
