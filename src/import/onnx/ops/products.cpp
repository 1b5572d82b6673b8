#include "import/onnx/ops/products.h"

#include <algorithm>

#include "graph/quantization.h"
#include "import/onnx/ops/windows.h"
#include "import/onnx/scope.h"

namespace tegula::onnx {
namespace {

using enum DType;

// The dequantized values as doubles, with no rounding to float32.
std::vector<double> exact_values(const Operand& operand) {
  if (!operand.is_real()) return numbers_of(operand.value());
  const Value& steps = operand.stored();
  std::vector<double> values = numbers_of(steps);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = steps.scales.empty() ? (values[i] - steps.zero_point) * steps.scale
                                     : (values[i] - steps.zero_points[i]) * steps.scales[i];
  }
  return values;
}

bool has_scales_along(const Operand& weights, int64_t axis) {
  const Value& steps = weights.stored();
  return steps.scales.empty() ||
         (steps.scale_axis == weights.place(axis) &&
          std::ranges::count(steps.zero_points, steps.zero_point) == std::ssize(steps.zero_points));
}

// The scale at which those floats are all int8 values, but for their own rounding. 0 if there is
// none.
float step_of(std::span<const float> values) {
  constexpr float kMostError = 2e-6F;
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  if (!std::isfinite(largest)) return 0;
  for (int count = 128; count > 0; --count) {
    const float step = largest > 0 ? largest / static_cast<float>(count) : 1;
    const auto is_whole = [&](float value) {
      const float whole = std::nearbyint(value / step);
      return whole <= INT8_MAX && std::abs(whole * step - value) <= kMostError * largest;
    };
    if (std::isnormal(step) && std::ranges::all_of(values, is_whole)) return step;
  }
  return 0;
}

// Weights that were quantized in training are often saved as floats, or as arithmetic that gives
// them. This finds their steps again, for each position along the axis.
Operand as_steps(const Operand& weights, int64_t axis) {
  if (weights.is_real() || !weights.stored().is_constant() || weights.stored().type != kFloat32)
    return weights;
  Shape order = Operand::same_places(weights.rank());
  std::swap(order[0], order[axis]);
  const Value rows = weights.transposed(order).value();
  Budget::spend(rows.elements(), 8);
  const Bytes floats = rows.data.decoded();
  const int64_t depth = element_count(rows.shape, 1);
  Value steps = empty(kind(kInt8), rows.shape);
  std::vector<int8_t> wholes;
  for (int64_t row = 0; row < rows.shape[0]; ++row) {
    const std::span values = floats.as<float>().subspan(row * depth, depth);
    const float step = steps.scales.emplace_back(step_of(values));
    if (step == 0) return weights;
    for (const float value : values)
      wholes.push_back(static_cast<int8_t>(std::nearbyint(value / step)));
  }
  steps.scale = steps.scales[0];
  steps.zero_points.resize(steps.scales.size());
  steps.data = Bytes(std::move(wholes));
  return Operand(steps, {}, true).transposed(order);
}

// The bias quantized to the scale of the sums. Nothing if it overflows an int32, or if that scale
// is so coarse that the rounding would show in the result.
std::optional<Value> bias_in_steps(const Operand& bias, const Value& steps, float result_step) {
  constexpr double kMostError = 1.0 / 32;
  const std::vector<double> step = numbers_of(steps);
  std::vector<double> values = exact_values(bias);
  for (size_t i = 0; i < values.size(); ++i) {
    const double own = step[i % step.size()];
    const double whole = std::nearbyint(values[i] / own);
    if (!(whole >= INT32_MIN && whole <= INT32_MAX) ||
        std::abs(whole * own - values[i]) > kMostError * result_step)
      return std::nullopt;
    values[i] = whole;
  }
  return constant(kind(kInt32), {std::ssize(values)}, [&](int64_t i) { return values[i]; });
}

Value less_zero_point(const Operator& op, size_t i, const Operand& operand, int64_t axis) {
  const Value wide = cast(operand.stored(), kind(kInt16));
  if (!op.has_input(i)) return wide;
  Operand zero_point = op.operand(i);
  if (zero_point.rank() == 1) {
    Shape shape(operand.rank(), 1);
    shape[axis_in(wide, operand.rank() == 1 ? 0 : axis)] = -1;
    zero_point = zero_point.reshaped(shape);
  }
  return wide -
         cast(zero_point.with_rank(operand.rank()).arranged(operand.places()).stored(), wide);
}

// Removes the window along `axis` by moving its taps into the channels of `map` and `kernel`.
void fold_taps(Value& map, Value& kernel, int64_t axis, const WindowAxis& window) {
  const auto merge_last_axes = [](const Value& value) {
    Shape shape = value.shape;
    shape.pop_back();
    shape.back() = -1;
    return reshape(value, shape);
  };
  // Whole pixels are quicker to move, but each group's channels must stay together.
  const int64_t place = kernel.channels() == map.channels() ? -2 : -1;
  map = merge_last_axes(unfold(map, axis, window, number(map, map.zero_point), place));
  Shape order = Operand::same_places(kernel.rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end() + place + 1);
  kernel = with_axis(merge_last_axes(transpose(kernel, order)), axis);
}

// Gives the map the windows' padding, as a value that the run computes.
void pad_with(Value& map, std::vector<WindowAxis>& windows, const Value& fill) {
  for (size_t i = 0; i < windows.size(); ++i) {
    const auto side = [&](int64_t& size) {
      Shape shape = map.shape;
      shape[1 + i] = std::exchange(size, 0);
      return broadcast(fill, shape);
    };
    if (windows[i].before + windows[i].after > 0)
      map = concatenate({side(windows[i].before), map, side(windows[i].after)},
                        1 + static_cast<int64_t>(i));
  }
}

Value convolve_by_matrices(const Value& map, const Value& kernel, int64_t groups) {
  const Value rows = transpose(reshape(map, {-1, groups, kernel.channels()}), {1, 0, 2});
  const Value sums = multiply_batches(rows, reshape(kernel, {groups, -1, kernel.channels()}));
  Shape shape = map.shape;
  shape.back() = kernel.shape[0];
  return reshape(transpose(sums, {1, 0, 2}), shape);
}

}  // namespace

Terms Terms::of(const Operator& op, const Operand& input, const Operand& given, int64_t axis,
                const std::optional<Operand>& bias) {
  const bool wants_sums = input.is_computed() && !op.scope.keeps_float_products();
  const Operand weights = input.is_8_bit() && wants_sums ? as_steps(given, axis) : given;
  const int64_t channels = weights.size(axis);
  const bool is_8_bit =
      (op.target || wants_sums) && input.is_8_bit() && weights.is_real() &&
      !weights.is_computed() && weights.stored().type == kInt8 && has_scales_along(weights, axis) &&
      (!bias || (!bias->is_computed() && (bias->stored().scales.empty() || bias->rank() == 1) &&
                 (weights.stored().scales.empty() || bias->stored().elements() == channels)));
  if (is_8_bit) {
    const Value steps = scales_of(weights.stored()) * number(kind(kFloat32), input.stored().scale);
    const std::optional<Value> whole =
        bias && op.target ? bias_in_steps(*bias, steps, op.target->scale) : std::nullopt;
    const Value kernel = weights.in_order().stored();
    if (!op.target || (bias && !whole)) {
      return {
          .input = input,
          .weights = kernel,
          .like = kind(kInt32),
          .real_bias = RealBias{reshape(steps, {-1}),
                                bias ? std::optional(reshape(bias->value(), {-1})) : std::nullopt}};
    }
    return {input, kernel, whole, reshape(steps / number(steps, op.target->scale), {-1}),
            *op.target};
  }
  Terms terms{input.plain(), given.value()};
  if (bias) terms.bias = reshape(bias->value(), {-1});
  terms.like = terms.input.stored();
  return terms;
}

Operand Terms::result(const Value& stored, Shape places) const {
  if (!real_bias) return {stored, std::move(places), gains.has_value()};
  const Value real = cast(stored, kind(kFloat32)) * real_bias->steps;
  return {real_bias->bias ? real + *real_bias->bias : real, std::move(places)};
}

Terms Terms::raw(const Operator& op, int64_t input_axis, int64_t weight_axis) {
  const Operand& input = op.operand(0);
  const Operand weights = op.operand(1).in_order();
  Terms terms{.input = input, .like = kind(kInt32)};
  const auto widen = [&] {
    terms.input = {less_zero_point(op, 2, input, input_axis), input.places()};
  };
  const bool is_fixed = !weights.is_computed() && size_of(weights.stored().type) == 1 &&
                        (!op.has_input(3) || !op.operand(3).is_computed());
  const Shape zero_points = is_fixed && op.has_input(3) ? integers_of(op.input(3)) : Shape{0};
  if (!is_fixed || zero_points.empty() ||
      std::ranges::count(zero_points, zero_points[0]) != std::ssize(zero_points)) {
    widen();
    terms.weights = less_zero_point(op, 3, weights, weight_axis);
    return terms;
  }
  terms.weights = to_signed(weights.stored());
  terms.weights.zero_point = stored_zero_point(zero_points[0], terms.weights.is_unsigned);
  const bool is_batched = weight_axis < 0 && weights.rank() != 2;
  if (is_batched || size_of(input.stored().type) > 1 ||
      (op.has_input(2) && (op.operand(2).stored().elements() != 1 || op.operand(2).rank() > 1))) {
    widen();
    return terms;
  }
  const auto as_numbers = [](Value bytes) {
    bytes.zero_point = bytes.is_unsigned ? -128 : 0;
    return to_signed(bytes);
  };
  terms.input = {as_numbers(input.stored()), input.places()};
  if (op.has_input(2)) terms.zero_point = reshape(as_numbers(op.operand(2).stored()), {});
  return terms;
}

Value convolve(Value map, Value kernel, std::vector<WindowAxis> windows, const Terms& terms) {
  kernel.expect_rank(std::ssize(windows) + 2);
  if (terms.zero_point) pad_with(map, windows, *terms.zero_point);
  const int64_t groups = divided(map.channels(), kernel.channels());
  const int64_t channels = divided(kernel.shape[0], groups) * groups;
  const bool is_fixed = kernel.is_constant() && (kernel.type == kFloat32 || kernel.type == kInt8);
  const int64_t direct = std::min<int64_t>(is_fixed ? 2 : 0, std::ssize(windows));
  const int64_t folded = std::ssize(windows) - direct;
  for (int64_t i = 0; i < folded; ++i) fold_taps(map, kernel, 1 + i, windows[i]);
  if (!is_fixed) {
    const Value sums = convolve_by_matrices(map, kernel, groups);
    return terms.bias ? sums + *terms.bias : sums;
  }

  // A single spatial axis, or a matrix's rows, becomes the height, because backends divide their
  // work by rows.
  Convolution op{.groups = groups, .rounding = terms.gains ? Rounding::kFloat32 : Rounding::kOnce};
  if (direct > 0) op.window.y = windows[folded];
  if (direct > 1) op.window.x = windows[folded + 1];
  if (terms.gains) {
    for (const double gain : numbers_of(broadcast(*terms.gains, {channels}))) {
      op.multipliers.push_back(float32_multiplier(static_cast<float>(gain)));
    }
  } else if (!map.is_float()) {
    op.multipliers.assign(channels, kRawSum);
  }
  const int64_t outer = map.rank() - 1 - direct;
  const int64_t images = element_count(map.shape, 0, outer);
  const Shape as_map = direct == 0 ? Shape{1, images, 1, map.channels()}
                                   : Shape{images, map.shape[outer],
                                           direct > 1 ? map.shape[outer + 1] : 1, map.channels()};
  const bool has_fixed_bias = terms.bias && terms.bias->is_constant();
  const Value bias = has_fixed_bias
                         ? broadcast(*terms.bias, {channels})
                         : filled(kind(map.is_float() ? kFloat32 : kInt32), {channels}, 0);
  kernel = reshape(kernel, {channels, op.window.y.size, op.window.x.size, kernel.channels()});
  Value result = apply(op, {reshape(map, as_map), kernel, bias}, terms.like);
  if (terms.zero_point) {
    const Value zero_point = cast(*terms.zero_point, kind(kInt32));
    const Value excess = zero_point * cast(integer_list(weight_sums(kernel), kInt64), zero_point);
    result = result - excess;
  }
  Shape shape(map.shape.begin(), map.shape.begin() + outer);
  shape.insert(shape.end(), result.shape.begin() + 1, result.shape.begin() + 1 + direct);
  shape.push_back(channels);
  result = reshape(result, shape);
  return terms.bias && !has_fixed_bias ? result + *terms.bias : result;
}

Value multiply_batches(const Value& a, const Value& b) {
  if (a.type == kFloat32) return apply(MatMul{}, {a, b}, a);
  if (a.type == kInt16) return apply(MatMul{kRawSum, Rounding::kOnce}, {a, b}, kind(kInt32));
  // Every product is stored before it is summed, so a large matrix is processed in slices of its
  // depth.
  constexpr int64_t kMostProducts = 1 << 22;
  const int64_t depth = a.shape[2];
  if (const int64_t sums = a.shape[0] * a.shape[1] * b.shape[1];
      depth > 1 && sums > kMostProducts / depth) {
    const auto part = [&](Run run) { return multiply_batches(take(a, 2, run), take(b, 2, run)); };
    return part({0, depth / 2}) + part({depth / 2, depth - depth / 2});
  }
  return without_axis(reduce(Reduce::Kind::kSum, with_axis(a, 2) * with_axis(b, 1), {3}), 3);
}

}  // namespace tegula::onnx
