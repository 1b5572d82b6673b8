#include <algorithm>

#include "graph/quantization.h"
#include "import/indexing.h"
#include "import/onnx/ops/table.h"

// Operators that work along axes.
namespace tegula::onnx {
namespace {

using enum Reduce::Kind;
using enum Unary::Kind;
using X = const Value&;

Operand without_axes(const Operand& x, const Shape& places) {
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(places, x.place(axis)) == 0) shape.push_back(x.size(axis));
  }
  return x.reshaped(shape);
}

// `function` gets the stored axes.
using Reduction = std::function<Operand(const Operator&, const Shape&)>;

Lowering reducing(const Reduction& function) {
  const auto lower = [=](const Operator& op) {
    const Operand& x = op.operand();
    Shape places = op.has(1, "axes") ? op.list(1, "axes") : Shape();
    for (int64_t& axis : places) axis = x.place(axis);
    if (places.empty() && !op.flag("noop_with_empty_axes")) places = Operand::same_places(x.rank());
    const Operand result = function(op, sorted_axes(x.stored(), places));
    return op.flag("keepdims", true) ? result : without_axes(result, places);
  };
  return {lower, "axes keepdims noop_with_empty_axes"};
}

// A total that overflows an int32 saturates, as it does in ONNX Runtime.
Operand total(const Operator& op, const Value& wide, const std::function<Value(X)>& function) {
  const Operand x = op.operand().plain();
  if (op.operand().source_type() != kInt32Code) return x.with(function(x.stored()));
  return x.with(saturating_cast(function(cast(x.stored(), wide)), x.stored()));
}

Lowering of_totals(const Value& wide, Value (*function)(X, const Shape&)) {
  return reducing([=](const Operator& op, const Shape& axes) {
    return total(op, wide, [&](X x) { return function(x, axes); });
  });
}

// Integers are computed in float64, and the result is truncated.
Lowering of_reals(Value (*function)(X, const Shape&)) {
  return reducing([=](const Operator& op, const Shape& axes) {
    const Operand x = op.operand().plain();
    const Value& own = x.stored();
    return x.with(own.is_float() ? function(own, axes)
                                 : saturating_cast(function(cast(own, float64_kind()), axes), own));
  });
}

Lowering of(Reduce::Kind kind) {
  return reducing([=](const Operator& op, const Shape& axes) {
    const Operand& x = op.operand();
    if (x.is_8_bit() && (kind == kMax || kind == kMin))
      return x.with(reduce(kind, x.stored(), axes));
    const auto of_all = [&](X values) { return reduce(kind, values, axes); };
    if (kind == kProduct) return total(op, float64_kind(), of_all);
    if (kind == kSum && !x.is_real()) return total(op, importing::kind(DType::kInt64), of_all);
    if (!x.is_8_bit() || !op.target) return x.plain().with(reduce(kind, x.plain().stored(), axes));
    int64_t count = 1;
    for (const int64_t axis : axes) count *= kind == kMean ? x.stored().shape[axis] : 1;
    const float divisor = op.target->scale * static_cast<float>(count);
    const Reduce sum{axes, float32_multiplier(x.stored().scale / divisor), kScaledSum,
                     Rounding::kFloat32};
    return x.with(apply(sum, {x.stored()}, *op.target));
  });
}

Value sum_of_squares(X x, const Shape& axes) { return reduce(kSum, x * x, axes); }

Value log_sum_exp(X x, const Shape& axes) {
  const Value largest = reduce(kMax, x, axes);
  const Value top = select(binary(Binary::Kind::kLess, magnitude(largest), number(x, INFINITY)),
                           largest, number(x, 0));
  return top + unary(kLog, reduce(kSum, unary(kExp, x - top), axes));
}

Value best_index(X x, int64_t axis, bool takes_smallest, bool takes_last) {
  const int64_t size = x.shape[axis];
  const Value index =
      apply(TopK{axis, 1, takes_smallest, true},
            {takes_last ? take(x, axis, {size - 1, size, -1}) : x}, kind(DType::kInt64));
  return takes_last ? number(index, static_cast<double>(size - 1)) - index : index;
}

Lowering of_index(bool takes_smallest) {
  const auto lower = [=](const Operator& op) {
    const Operand x = op.operand().movable();
    const int64_t axis = x.place(op.integer("axis", 0));
    const Operand index(best_index(x.stored(), axis, takes_smallest, op.flag("select_last_index")),
                        x.places());
    return as_indices(op.flag("keepdims", true) ? index : without_axes(index, {axis}));
  };
  return {lower, "axis keepdims select_last_index"};
}

Results lower_top_k(const Operator& op) {
  const Operand x = op.operand().movable().along(op.integer("axis", -1));
  const int64_t axis = x.rank() - 1;
  const int64_t count = op.single(1, "k");
  if (count == 0 || (x.stored().is_empty() && count <= x.stored().channels())) {
    Shape shape = x.stored().shape;
    shape.back() = count;
    return {{x.with(empty(x.stored(), shape)),
             as_indices(Operand(empty(kind(DType::kInt64), shape), x.places()))}};
  }
  const Value indices =
      apply(TopK{axis, count, !op.flag("largest", true)}, {x.stored()}, kind(DType::kInt64));
  return {{x.with(apply(Gather{axis, axis}, {x.stored(), indices}, x.stored())),
           as_indices(Operand(indices, x.places()))}};
}

Lowering running(Binary::Kind kind) {
  const auto lower = [=](const Operator& op) {
    const Operand x = op.operand().plain();
    return x.with(accumulate(kind, x.stored(), x.place(op.single(1, "axis")), op.flag("exclusive"),
                             op.flag("reverse")));
  };
  return {lower, "exclusive reverse"};
}

Value log_add_exp(X a, X b) {
  const Value high = binary(Binary::Kind::kMaximum, a, b);
  const Value low = binary(Binary::Kind::kMinimum, a, b);
  // Two equal infinities have no difference.
  const Value below = select(binary(Binary::Kind::kEqual, low, high), number(a, 0), low - high);
  return high + unary(kLog, number(a, 1) + unary(kExp, below));
}

Results lower_log_cum_sum_exp(const Operator& op) {
  const Operand x = op.operand().plain();
  return x.with(accumulate(log_add_exp, number(x.stored(), -INFINITY), x.stored(),
                           x.place(op.integer("axis", 0))));
}

// Before opset 13, a row is all the axes from `axis` on.
Lowering of_rows(Value (*function)(X)) {
  const auto lower = [=](const Operator& op) {
    const Operand x = op.operand().plain();
    const int64_t axis = axis_in(x.stored(), op.integer("axis", op.opset < 13 ? 1 : -1));
    if (op.opset >= 13 || axis + 1 == x.rank())
      return x.along(axis).with(function(x.along(axis).stored()));
    const Value rows = x.reshaped({-1, element_count(x.shape(), axis)}).value();
    return Operand(reshape(function(rows), x.shape()));
  };
  return {lower, "axis"};
}

Value hardmax(X x) {
  const Value positions = counting(DType::kInt64, {x.channels()});
  return cast(binary(Binary::Kind::kEqual, best_index(x, x.rank() - 1, false, false), positions),
              x);
}

}  // namespace

Lowerings reduction_lowerings() {
  return {
      {"ArgMax", of_index(false)},
      {"ArgMin", of_index(true)},
      {"CumProd", running(Binary::Kind::kMultiply)},
      {"CumSum", running(Binary::Kind::kAdd)},
      {"Hardmax", of_rows(hardmax)},
      {"LogCumSumExp", {lower_log_cum_sum_exp, "axis"}},
      {"LogSoftmax", of_rows(log_softmax)},
      {"ReduceL1",
       of_totals(kind(DType::kInt64),
                 [](X x, const Shape& axes) { return reduce(kSum, magnitude(x), axes); })},
      {"ReduceL2",
       of_reals([](X x, const Shape& axes) { return unary(kSqrt, sum_of_squares(x, axes)); })},
      {"ReduceLogSum",
       of_reals([](X x, const Shape& axes) { return unary(kLog, reduce(kSum, x, axes)); })},
      {"ReduceLogSumExp", of_reals(log_sum_exp)},
      {"ReduceMax", of(kMax)},
      {"ReduceMean", of(kMean)},
      {"ReduceMin", of(kMin)},
      {"ReduceProd", of(kProduct)},
      {"ReduceSum", of(kSum)},
      {"ReduceSumSquare", of_totals(float64_kind(), sum_of_squares)},
      {"Softmax", of_rows([](X x) { return apply(Softmax{}, {x}, x); })},
      {"TopK", {lower_top_k, "axis k largest sorted"}},
  };
}

}  // namespace tegula::onnx
