#include "graph/quantization.h"
#include "import/onnx/ops/products.h"

namespace tegula::onnx {
namespace {

Operand with_last_axes_swapped(const Operand& x) {
  Shape axes = Operand::same_places(x.rank());
  std::swap(axes[axis_in(x.stored(), -2)], axes.back());
  return x.transposed(axes);
}

void check_depths(const Operand& a, const Operand& b) {
  if (a.size(-1) != b.size(b.rank() == 1 ? 0 : -2)) {
    refuse("shapes {} and {} cannot be multiplied", to_string(a.shape()), to_string(b.shape()));
  }
}

// Sums of no products are 0.
Value product_of_empty(const Operand& a, const Operand& b, const Value& like) {
  const auto batch_of = [](Shape shape) {
    shape.resize(std::max<size_t>(shape.size(), 2) - 2);
    return shape;
  };
  Shape shape = must(broadcast_shape(batch_of(a.shape()), batch_of(b.shape())));
  if (a.rank() > 1) shape.push_back(a.size(-2));
  if (b.rank() > 1) shape.push_back(b.size(-1));
  return broadcast(number(like, 0), shape);
}

// The rows may be stored in any order.
Operand by_matrix(const Terms& terms) {
  const Operand rows = terms.input.along(-1);
  return terms.result(convolve(rows.stored(), swap_last_axes(terms.weights), {}, terms),
                      rows.places());
}

using BatchProduct = std::function<Value(const Value&, const Value&)>;

Value by_batches(const Operand& left, const Operand& right, const BatchProduct& product) {
  const Value a = left.with_rank(2).in_order().stored();
  const Value b =
      (right.rank() == 1 ? right.with_rank(2) : with_last_axes_swapped(right)).in_order().stored();
  const int64_t depth = a.size(-1);
  Shape shape = must(
      broadcast_shape({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2}));
  const auto batched = [&](const Value& matrices) {
    if (b.elements() == b.size(-2) * depth) return reshape(matrices, {1, -1, depth});
    Shape whole = shape;
    whole.insert(whole.end(), {matrices.size(-2), depth});
    return reshape(broadcast(matrices, whole), {-1, matrices.size(-2), depth});
  };
  const Value result = product(batched(a), batched(b));
  if (left.rank() > 1) shape.push_back(a.size(-2));
  if (right.rank() > 1) shape.push_back(b.size(-2));
  return reshape(result, shape);
}

Operand multiply(const Operator& op, const Operand& a, const Operand& b,
                 const std::optional<Operand>& bias = {}) {
  check_depths(a, b);
  if (a.stored().is_empty() || b.stored().is_empty() || (!a.is_real() && !a.stored().is_float())) {
    const Value product = matrix_product(a.value(), b.value());
    return bias ? product + bias->value() : product;
  }
  if (b.rank() == 2 && !b.is_computed()) return by_matrix(Terms::of(op, a, b, 1, bias));
  if (!op.target || !a.is_8_bit() || !b.is_8_bit())
    return by_batches(a.plain(), b.plain(), multiply_batches);
  const MatMul scaled{float32_multiplier(a.stored().scale * b.stored().scale / op.target->scale),
                      Rounding::kFloat32};
  return {by_batches(a, b,
                     [&](const Value& x, const Value& y) {
                       return apply(scaled, {x, y}, *op.target);
                     }),
          {},
          true};
}

Results lower_gemm(const Operator& op) {
  const Operand a = op.flag("transA") ? with_last_axes_swapped(op.operand(0)) : op.operand(0);
  const Operand b = op.flag("transB") ? with_last_axes_swapped(op.operand(1)) : op.operand(1);
  const float alpha = op.real("alpha", 1);
  const float beta = op.has_input(2) ? op.real("beta", 1) : 0;
  if (alpha == 1 && beta == 0) return multiply(op, a, b);
  if (alpha == 1 && beta == 1 && b.rank() == 2 && !b.is_computed() &&
      op.operand(2).with_rank(1).size(-1) == op.operand(2).stored().elements()) {
    return multiply(op, a, b, op.operand(2));
  }
  const Value product = multiply(op, a.plain(), b.plain()).value();
  const auto is_whole = [](float factor) { return factor == std::floor(factor); };
  const bool needs_fractions = !product.is_float() && !(is_whole(alpha) && is_whole(beta));
  const auto times = [&](const Value& x, float factor) {
    const Value own = needs_fractions ? cast(x, float64_kind()) : x;
    return factor == 1 ? own : own * number(own, factor);
  };
  const Value result =
      beta == 0 ? times(product, alpha) : times(product, alpha) + times(op.input(2), beta);
  return needs_fractions ? cast(result, product) : result;
}

Results lower_integer_product(const Operator& op) {
  check_depths(op.operand(0), op.operand(1));
  if (op.operand(0).stored().is_empty() || op.operand(1).stored().is_empty())
    return product_of_empty(op.operand(0), op.operand(1), kind(DType::kInt32));
  const Terms terms = Terms::raw(op, -2, -1);
  if (terms.weights.rank() == 2) return by_matrix(terms);
  const Value wide = cast(terms.weights, kind(DType::kInt16));
  const int32_t zero_point = terms.weights.zero_point + (terms.weights.is_unsigned ? 128 : 0);
  return by_batches(terms.input, wide - number(wide, zero_point), multiply_batches);
}

// Each row is multiplied by the matrices that its indices choose.
Results lower_grouped_product(const Operator& op) {
  const Value groups = op.input(2);
  groups.expect_rank(2);
  const Value weights = gather(op.input(1), groups, 0);
  const Value rows = with_axis(with_axis(op.input(0), 1), 1);
  const Value product =
      without_axis(matrix_product(rows, op.flag("transB") ? swap_last_axes(weights) : weights), -2);
  return op.has_input(3) ? product + gather(op.input(3), groups, 0) : product;
}

}  // namespace

Value matrix_product(const Value& a, const Value& b) {
  check_depths(a, b);
  if (a.is_empty() || b.is_empty()) return product_of_empty(a, b, a);
  // Narrow integers wrap as their type does, where the primitives would saturate or widen them.
  if (const Value wide = kind(DType::kInt32); size_of(a.type) < 4)
    return cast(matrix_product(cast(a, wide), cast(b, wide)), kind(a.type));
  if (b.rank() == 2 && b.is_constant())
    return by_matrix({.input = a, .weights = b, .like = a}).value();
  return by_batches(a, b, multiply_batches);
}

Lowerings matrix_lowerings() {
  return {
      {"Gemm", {lower_gemm, "alpha beta transA transB"}},
      {"GroupedMatMul", {lower_grouped_product, "transB"}},
      {"MatMul", {[](const Operator& op) { return multiply(op, op.operand(0), op.operand(1)); }}},
      {"MatMulInteger", {lower_integer_product}},
  };
}

}  // namespace tegula::onnx
