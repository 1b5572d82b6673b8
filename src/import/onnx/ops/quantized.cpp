#include <algorithm>

#include "import/folding.h"
#include "import/onnx/scope.h"
#include "import/onnx/tensors.h"

// QuantizeLinear and DequantizeLinear.
namespace tegula::onnx {
namespace {

using enum DType;

// The element type of a QuantizeLinear's result.
int32_t result_code(const Operator& op) {
  if (!op.has_input(2)) {
    const int64_t asked = op.integer("output_dtype", 0);
    return asked != 0 ? static_cast<int32_t>(asked) : int32_t{kUInt8Code};
  }
  return inheriting(op.operand(2), {}).source_type();
}

Clamp range_of_code(int32_t code) {
  switch (code) {
    case kUInt4Code:
      return {0, 15};
    case kInt4Code:
      return {-8, 7};
    case kUInt8Code:
      return {0, 255};
    case kInt8Code:
      return {-128, 127};
    case kUInt16Code:
      return {0, 65535};
    case kInt16Code:
      return {-32768, 32767};
    default:
      refuse("it cannot quantize to {}", type_name(code));
  }
}

bool has_fixed_parameters(const Operator& op) {
  if (op.operand(1).is_computed() || op.integer("block_size", 0) != 0) return false;
  if (op.has_input(2) && (op.operand(2).is_computed() ||
                          op.operand(2).stored().elements() != op.operand(1).stored().elements())) {
    return false;
  }
  const std::vector<double> scales = numbers_of(op.input(1));
  return !scales.empty() &&
         std::ranges::all_of(scales, [](double s) { return s > 0 && std::isfinite(s); });
}

// The scale or the zero point as floats that broadcast to `x`.
Value parameter(const Operator& op, size_t i, const Value& x) {
  const Value given = op.input(i);
  const Value real = given.is_float() ? given : cast(given, kind(kFloat32));
  const int64_t block = op.integer("block_size", 0);
  if (real.elements() == 1) return reshape(real, {});
  const int64_t axis = axis_in(x, op.integer("axis", 1));
  if (block > 0) {
    const auto whole = [=](int64_t at) {
      return std::floor(static_cast<double>(at) / static_cast<double>(block));
    };
    return gather(real, constant(kind(kInt32), {x.shape[axis]}, whole), axis);
  }
  Shape shape(x.rank(), 1);
  shape[axis] = x.shape[axis];
  return reshape(real, shape);
}

Results lower_quantize(const Operator& op) {
  const Operand& x = op.operand();
  if (const std::optional<Value> like = fixed_quantization(op)) {
    if (x.is_8_bit() && like->type == kInt8) {
      Operator requantizing = op;
      requantizing.target = like;
      const Operand steps = map_elements(requantizing, x, [](const Value& real) { return real; });
      if (steps.is_real()) return Operand(steps.stored(), steps.places());
    }
    return Operand(quantize(x.plain().stored(), *like), x.places());
  }
  const Value real = op.input();
  Value steps = unary(Unary::Kind::kRound, real / parameter(op, 1, real));
  if (op.has_input(2)) steps = steps + parameter(op, 2, real);
  const int32_t code = result_code(op);
  return Operand(cast(clamp(steps, range_of_code(code)), wide_kind(code))).typed(code);
}

// Constant weights with a scale for each block stay as they are stored.
std::optional<Value> block_scaled(const Operator& op) {
  const int64_t block = op.integer("block_size", 0);
  if (block < 1 || block > kMaxElements || op.operand().is_computed()) return std::nullopt;
  const Value values = op.input();
  const Value scales = op.input(1);
  if (!values.is_constant() || !is_8_bit(values.type) || scales.elements() == 1)
    return std::nullopt;
  const int64_t axis = axis_in(values, op.integer("axis", 1));
  Shape blocks = values.shape;
  blocks[axis] = divide_up(blocks[axis], block);
  std::vector<Constant> sources = {values.data};
  for (size_t i = 1; i < 3 && op.has_input(i); ++i) {
    const Value own = op.input(i);
    if (!own.is_constant() || own.shape != blocks || own.type != (i == 1 ? kFloat32 : values.type))
      return std::nullopt;
    sources.push_back(own.data);
  }
  Value result = empty(kind(kFloat32), values.shape);
  reserve_constant(result, values.bytes());
  result.data =
      encoded(BlockScaled{values.type == kInt8, element_count(values.shape, 0, axis),
                          values.shape[axis], element_count(values.shape, axis + 1), block},
              sources);
  return result;
}

Operand dequantized(const Operator& op) {
  if (const std::optional<Value> weights = block_scaled(op)) return *weights;
  const Operand& x = op.operand();
  const bool has_one_scale = op.operand(1).stored().elements() == 1;
  if (x.stored().is_float() || !has_fixed_parameters(op) ||
      (x.is_computed() && (!has_one_scale || size_of(x.stored().type) > 2))) {
    Value real = cast(op.input(), kind(kFloat32));
    if (op.has_input(2)) real = real - parameter(op, 2, real);
    return real * parameter(op, 1, real);
  }
  Value steps = to_signed(x.stored());
  const std::vector<double> scales = numbers_of(op.input(1));
  Shape zero_points = op.has_input(2) ? integers_of(op.input(2)) : Shape(scales.size());
  for (int64_t& zero_point : zero_points) zero_point -= steps.is_unsigned ? 128 : 0;
  Value like = empty(steps, {});
  like.scale = static_cast<float>(scales[0]);
  like.zero_point = static_cast<int32_t>(zero_points[0]);
  if (steps.type == kInt32 && like.zero_point != 0) {
    const Value real = cast(op.input(), kind(kFloat32));
    return (real - parameter(op, 2, real)) * parameter(op, 1, real);
  }
  if (!is_quantized_alike(steps, like)) steps = apply(Reshape{steps.shape}, {steps}, like);
  if (!has_one_scale) {
    steps.scale_axis = x.place(op.integer("axis", 1));
    if (steps.shape[steps.scale_axis] != std::ssize(scales)) {
      refuse("it has {} scales for an axis of {}", scales.size(), steps.shape[steps.scale_axis]);
    }
    steps.scales.assign(scales.begin(), scales.end());
    steps.zero_points.assign(zero_points.begin(), zero_points.end());
  }
  return Operand(steps, x.places(), true);
}

Results lower_dequantize(const Operator& op) {
  const Operand real = dequantized(op);
  if (op.operand().is_computed()) {
    const Value& steps = real.stored();
    op.scope.note(
        {op.operand().stored().id, steps.scale, steps.zero_point + (steps.is_unsigned ? 128 : 0)});
  }
  const auto asked = static_cast<int32_t>(op.integer("output_dtype", 0));
  return real.typed(asked != 0 ? asked : inheriting(op.operand(1), {}).source_type());
}

Results lower_dynamic_quantize(const Operator& op) {
  const Operand x = op.operand().plain();
  const Value& real = x.stored();
  const auto extreme = [&](Reduce::Kind which, Clamp side) {
    return clamp(reshape(reduce(which, real, Operand::same_places(x.rank())), {}), side);
  };
  const Value low = extreme(Reduce::Kind::kMin, {.high = 0});
  const Value span = extreme(Reduce::Kind::kMax, {.low = 0}) - low;
  const Value zero = number(real, 0);
  const Value scale =
      select(binary(Binary::Kind::kEqual, span, zero), number(real, 1), span / number(real, 255));
  const Value zero_point = unary(Unary::Kind::kRound, (zero - low) / scale, {0, 255});
  const Value steps =
      binary(Binary::Kind::kAdd, unary(Unary::Kind::kRound, real / scale), zero_point, {0, 255});
  return {{x.with(cast(steps, kind(kUInt8))), scale, cast(zero_point, kind(kUInt8))}};
}

}  // namespace

std::optional<Value> fixed_quantization(const Operator& quantize_linear) {
  const Operator& op = quantize_linear;
  const int32_t code = result_code(op);
  if ((code != kUInt8Code && code != kInt8Code && code != kInt16Code) ||
      op.operand(1).stored().elements() != 1 || !has_fixed_parameters(op)) {
    return std::nullopt;
  }
  Value like =
      kind(code == kInt16Code ? kInt16 : kInt8, static_cast<float>(number_of(op.input(1))));
  like.is_unsigned = code == kUInt8Code;
  like.zero_point =
      stored_zero_point(op.has_input(2) ? op.single(2, "zero point") : 0, like.is_unsigned);
  return like;
}

int32_t stored_zero_point(int64_t source, bool is_unsigned) {
  if (source < INT16_MIN || source > INT16_MAX) refuse("its zero point {} is out of range", source);
  return static_cast<int32_t>(source) - (is_unsigned ? 128 : 0);
}

bool is_quantized_alike(const Value& a, const Value& b) {
  return a.type == b.type && a.scale == b.scale && a.zero_point == b.zero_point &&
         a.is_unsigned == b.is_unsigned;
}

std::vector<Operand> unified(const Operator& op, std::vector<Operand> operands) {
  const bool are_alike = std::ranges::all_of(operands, [&](const Operand& x) {
    return x.stored().scales.empty() && x.is_real() == operands[0].is_real() &&
           is_quantized_alike(x.stored(), operands[0].stored());
  });
  if (are_alike) return operands;
  const bool requantizes = op.target && std::ranges::all_of(operands, [](const Operand& x) {
                             return x.is_8_bit() || !x.is_computed();
                           });
  for (Operand& x : operands) {
    if (!requantizes) {
      x = x.plain().with(unscaled(x.plain().stored()));
    } else if (x.is_computed()) {
      x = map_elements(op, x, [](const Value& real) { return real; });
    } else {
      x = {quantize(x.plain().stored(), *op.target), x.places(), true};
    }
  }
  return operands;
}

Lowerings quantized_lowerings() {
  constexpr std::string_view kDequantize = "axis block_size output_dtype";
  constexpr std::string_view kQuantize = "axis block_size output_dtype precision saturate";
  return {
      {"DequantizeLinear", {lower_dequantize, kDequantize}},
      {"DynamicQuantizeLinear", {lower_dynamic_quantize}},
      {"QuantizeLinear", {lower_quantize, kQuantize, false, fixed_quantization}},
      // ONNX Runtime's quantizer writes these too.
      {"com.microsoft.DequantizeLinear", {lower_dequantize, kDequantize}},
      {"com.microsoft.QuantizeLinear", {lower_quantize, kQuantize, false, fixed_quantization}},
  };
}

}  // namespace tegula::onnx
