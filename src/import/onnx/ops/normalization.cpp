#include <algorithm>

#include "import/onnx/ops/table.h"
#include "import/onnx/ops/windows.h"

namespace tegula::onnx {
namespace {

using enum Reduce::Kind;
using enum Unary::Kind;

Value epsilon_of(const Operator& op, float otherwise = 1e-5F) {
  return number(kind(DType::kFloat32), op.real("epsilon", otherwise));
}

// Reshapes a parameter, whose first axis is axis `first_axis` of `x`, to broadcast to `x` as it is
// stored.
Value placed(const Operand& x, const Value& parameter, int64_t first_axis) {
  if (first_axis < 0 || first_axis + parameter.rank() > x.rank()) {
    refuse("a parameter of shape {} does not fit an input of shape {}", to_string(parameter.shape),
           to_string(x.shape()));
  }
  Shape shape = parameter.shape;
  shape.insert(shape.begin(), first_axis, 1);
  shape.resize(x.rank(), 1);
  return Operand(reshape(parameter, shape)).arranged(x.places()).stored();
}

Shape places_from(const Operand& x, int64_t first_axis) {
  return {x.places().begin() + axis_in(x.stored(), first_axis), x.places().end()};
}

// `x` times input 1, plus input 2 if there is one. Their axes start at the channels.
Operand scaled(const Operator& op, const Operand& x) {
  const Value product = x.stored() * placed(x, op.input(1), 1);
  return x.with(op.has_input(2) ? product + placed(x, op.input(2), 1) : product);
}

// The same with axes that line up with the last ones of `x`. It ends a normalisation of `x` over
// `axes`, which a backend may then do whole.
Operand scaled_rows(const Operator& op, const Operand& x, const Shape& axes,
                    const Value& normalised, bool subtracts_mean) {
  std::vector<Value> inputs = {x.stored()};
  for (size_t i = 1; i < (op.has_input(2) ? 3 : 2); ++i)
    inputs.push_back(placed(x, op.input(i), x.rank() - op.operand(i).rank()));
  const Value product = normalised * inputs[1];
  const Value result = inputs.size() > 2 ? product + inputs[2] : product;
  // A composite's rows are the last stored axes, and its scale shows how long they are.
  const int64_t first = x.rank() - std::ssize(axes);
  if (std::ranges::min(axes) != first ||
      inputs[1].elements() != element_count(x.stored().shape, first) ||
      element_count(inputs[1].shape, 0, first) != 1)
    return x.with(result);
  return x.with(
      as_composite(Normalization{subtracts_mean, op.real("epsilon", 1e-5F)}, inputs, result));
}

Results lower_batch_norm(const Operator& op) {
  if (op.flag("training_mode")) refuse("it is in training mode; export the model for inference");
  const Operand x = op.operand().plain();
  const Value gain = op.input(1) / unary(kSqrt, op.input(4) + epsilon_of(op));
  const int64_t axis = x.rank() > 1 ? 1 : 0;
  return x.with(x.stored() * placed(x, gain, axis) +
                placed(x, op.input(2) - op.input(3) * gain, axis));
}

Results lower_instance_norm(const Operator& op) {
  const Operand x = op.operand().plain();
  return scaled(op, x.with(standardize(x.stored(), places_from(x, 2), op.real("epsilon", 1e-5F))));
}

Results lower_group_norm(const Operator& op) {
  const Operand x = op.operand().plain();
  const int64_t groups = op.integer("num_groups");
  const Operand split = x.reshaped({x.size(0), groups, divided(x.size(1), groups), -1});
  const Operand standard =
      split.with(standardize(split.stored(), places_from(split, 2), op.real("epsilon", 1e-5F)));
  // Before opset 21, there is one scale for each group.
  if (op.operand(1).stored().elements() != x.size(1))
    return scaled(op, standard).reshaped(x.shape());
  return scaled(op, standard.reshaped(x.shape()));
}

Results lower_layer_norm(const Operator& op) {
  const Operand x = op.operand().plain();
  const Shape axes = places_from(x, op.integer("axis", -1));
  const Value mean = reduce(kMean, x.stored(), axes);
  const Value centred = x.stored() - mean;
  const Value inverse = unary(kRsqrt, reduce(kMean, centred * centred, axes) + epsilon_of(op));
  return {{scaled_rows(op, x, axes, centred * inverse, true), x.with(mean), x.with(inverse)}};
}

Results lower_rms_norm(const Operator& op) {
  const Operand x = op.operand().plain();
  const Shape axes = places_from(x, op.integer("axis", -1));
  const Value power = reduce(kMean, x.stored() * x.stored(), axes);
  return scaled_rows(op, x, axes, x.stored() * unary(kRsqrt, power + epsilon_of(op)), false);
}

Results lower_mean_variance(const Operator& op) {
  const Operand x = op.operand().plain();
  Shape axes = op.has("axes") ? op.integers("axes") : Shape{0, 2, 3};
  for (int64_t& axis : axes) axis = x.place(axis);
  if (axes.empty()) axes = x.places();
  const Value centred = x.stored() - reduce(kMean, x.stored(), axes);
  return x.with(centred /
                (unary(kSqrt, reduce(kMean, centred * centred, axes)) + epsilon_of(op, 1e-9F)));
}

Results lower_lp_norm(const Operator& op) {
  const Operand x = op.operand().plain();
  const Value& v = x.stored();
  const Shape axis = {x.place(op.integer("axis", -1))};
  const int64_t p = op.integer("p", 2);
  if (p != 1 && p != 2) refuse("its p is {}, not 1 or 2", p);
  const Value norm =
      p == 1 ? reduce(kSum, unary(kAbs, v), axis) : unary(kSqrt, reduce(kSum, v * v, axis));
  return x.with(v / select(binary(Binary::Kind::kEqual, norm, number(v, 0)), number(v, 1), norm));
}

Results lower_response_norm(const Operator& op) {
  const Operand x = op.operand().plain().along(1);
  const int64_t size = op.integer("size");
  const WindowAxis window{.size = size, .before = (size - 1) / 2, .after = size / 2};
  const float alpha = op.real("alpha", 1e-4F) / static_cast<float>(size);
  const float bias = op.real("bias", 1);
  const float beta = op.real("beta", 0.75F);
  const Value& v = x.stored();
  if (!v.is_float64 || size < 1) return x.with(normalize_response(v, window, alpha, bias, beta));
  const Value sums =
      without_axis(reduce(kSum, unfold(v * v, v.rank() - 1, window, number(v, 0)), {-1}), -1);
  return x.with(v * binary(Binary::Kind::kPower, sums * number(v, alpha) + number(v, bias),
                           number(v, -beta)));
}

}  // namespace

Lowerings normalization_lowerings() {
  return {
      {"BatchNormalization", {lower_batch_norm, "epsilon momentum spatial training_mode"}},
      {"GroupNormalization", {lower_group_norm, "epsilon num_groups stash_type"}},
      {"InstanceNormalization", {lower_instance_norm, "epsilon"}},
      {"LRN", {lower_response_norm, "alpha beta bias size"}},
      {"LayerNormalization", {lower_layer_norm, "axis epsilon stash_type"}},
      {"LpNormalization", {lower_lp_norm, "axis p"}},
      {"MeanVarianceNormalization", {lower_mean_variance, "axes epsilon"}},
      {"RMSNormalization", {lower_rms_norm, "axis epsilon stash_type"}},
  };
}

}  // namespace tegula::onnx
