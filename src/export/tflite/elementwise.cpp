#include "export/real_scales.h"
#include "export/tflite/translation.h"
#include "graph/quantization.h"
#include "import/tflite/scaling.h"

namespace tegula::exporting::lite {
namespace {

using enum DType;

std::string operator_for(Binary::Kind kind, DType type) {
  using enum Binary::Kind;
  if (type == kBool && Binary{kind}.chooses_a_value())
    return kind == kMaximum ? "LOGICAL_OR" : "LOGICAL_AND";
  static const std::map<Binary::Kind, std::string> names = {
      {kAdd, "ADD"},
      {kSubtract, "SUB"},
      {kMultiply, "MUL"},
      {kDivide, "DIV"},
      {kSquaredDifference, "SQUARED_DIFFERENCE"},
      {kPrelu, "PRELU"},
      {kMaximum, "MAXIMUM"},
      {kMinimum, "MINIMUM"},
      {kFloorDivide, "FLOOR_DIV"},
      {kFloorModulo, "FLOOR_MOD"},
      {kPower, "POW"},
      {kEqual, "EQUAL"},
      {kNotEqual, "NOT_EQUAL"},
      {kLess, "LESS"},
      {kLessEqual, "LESS_EQUAL"}};
  return names.at(kind);
}

// Most of TFLite's operators broadcast over four axes at most. This merges neighbouring axes that
// broadcast alike, and gives the result's shape.
Shape fit_four_axes(Model& model, std::array<Id, 2>& both, const Shape& result) {
  if (result.size() <= 4) return result;
  std::array<Shape, 3> merged;
  std::array<Shape, 2> shapes;
  for (const size_t i : {0, 1}) {
    shapes[i] = model.shape_of(both[i]);
    shapes[i].insert(shapes[i].begin(), result.size() - shapes[i].size(), 1);
  }
  for (size_t axis = 0; axis < result.size(); ++axis) {
    if (result[axis] == 1) continue;
    const auto continues = [&](size_t i) {
      return (merged[i].back() == 1) == (shapes[i][axis] == 1);
    };
    if (merged[2].empty() || !continues(0) || !continues(1)) {
      for (Shape& own : merged) own.push_back(1);
    }
    for (const size_t i : {0, 1, 2}) merged[i].back() *= i == 2 ? result[axis] : shapes[i][axis];
  }
  const bool fits = merged[2].size() <= 4;
  for (const size_t i : {0, 1}) {
    both[i] = model.reshape(both[i], merged[i]);
    if (!fits)
      both[i] = model.reshape(model.broadcast(both[i], merged[2]), {element_count(result)});
  }
  return fits ? merged[2] : Shape{element_count(result)};
}

Id binary(Model& model, Binary::Kind kind, std::array<Id, 2> both, Tensor result, Clamp clamp) {
  const std::string name = operator_for(kind, model[both[0]].type);
  result.shape = fit_four_axes(model, both, result.shape);
  if (kind == Binary::Kind::kPrelu) {
    const Tensor slope = model[both[1]];
    if (result.type == kFloat32 && slope.is_constant() && slope.elements() == 1) {
      return model.hold(model.apply("LEAKY_RELU", {model.reshape(both[0], result.shape)}, result,
                                    [alpha = slope.data.as<float>()[0]](auto& builder) {
                                      return file::CreateLeakyReluOptions(builder, alpha);
                                    }),
                        clamp);
    }
    if (model.shape_of(both[0]) != result.shape) both[0] = model.broadcast(both[0], result.shape);
  }
  const auto write = [&](file::Activation activation) {
    return model.apply(name, {both[0], both[1]}, result, arithmetic_options(name, activation));
  };
  if (arithmetic_options(name, {}).write && (result.type == kFloat32 || result.scale > 0))
    return with_clamp(model, clamp, result, write);
  return result.type == kBool ? write({}) : model.hold(write({}), clamp);
}

// TFLite has no arithmetic on narrow integers that have no scale.
Id on_stored_values(Translation& to, const Node& node, const Binary& op) {
  const DType type = to.graph.input(node).type;
  Tensor result = to.result(node);
  if (size_of(type) >= 4 || op.chooses_a_value()) {
    const auto operand = [&](size_t i) {
      return size_of(type) >= 4 ? to.input(node, i)
                                : to.model.view(to.input(node, i),
                                                Model::like(result, to.graph.input(node, i).shape));
    };
    std::array both = {operand(0), operand(1)};
    // TFLite drops a NaN only in its first input, and a constant seldom is one.
    if (op.chooses_a_value() && !op.only_compares && to.model[both[1]].is_constant())
      std::swap(both[0], both[1]);
    if (type == kInt64 &&
        is_one_of(op.kind, {Binary::Kind::kDivide, Binary::Kind::kFloorDivide, Binary::Kind::kPower,
                            Binary::Kind::kSquaredDifference})) {
      to.losses.inexact("TFLite has it only for 32 bits");
      result.type = kInt32;
      return to.model.cast(binary(to.model, op.kind,
                                  {to.model.cast(both[0], kInt32), to.model.cast(both[1], kInt32)},
                                  result, op.clamp),
                           kInt64);
    }
    return binary(to.model, op.kind, both, result, to.clamp_of(op.clamp, node));
  }
  const Id wide = binary(
      to.model, op.kind, {to.stored_values(node, 0, kInt32), to.stored_values(node, 1, kInt32)},
      {.type = op.is_comparison() ? kBool : kInt32, .shape = result.shape}, op.clamp);
  return to.from_stored_values(wide, node);
}

// What TFLite makes of those scales. Nothing for a kind that it lacks in that type.
std::optional<Binary::Scaling> scaling_for(Binary::Kind kind, DType type, float a, float b,
                                           float output) {
  using enum Binary::Kind;
  if (kind == kAdd || kind == kSubtract)
    return tflite::aligned_scaling(a, b, output, tflite::sum_headroom_bits(type));
  if (kind == kMultiply) return Binary::Scaling{0, {{{}, {}, to_multiplier(a * b / output)}}};
  if (type == kInt16) return std::nullopt;
  if (Binary::compares(kind)) return Binary::Scaling{8, {to_multiplier(a), to_multiplier(b)}};
  if (kind == kPrelu)
    return Binary::Scaling{0, {{to_multiplier(a / output), {}, to_multiplier(a * b / output)}}};
  if (kind == kSquaredDifference && type == kInt8)
    return tflite::aligned_scaling(a, b, output, 7, 2);
  if (kind == kDivide && type == kUInt8)
    return Binary::Scaling{0, {{{}, {}, to_multiplier(a / (b * output))}}};
  return std::nullopt;
}

bool gives_the_same(Binary::Kind kind, const Binary::Scaling& a, const Binary::Scaling& b) {
  if (a.rounding != b.rounding) return false;
  if (kind == Binary::Kind::kMultiply) return is_same(a.multipliers[2], b.multipliers[2]);
  return a.headroom_bits == b.headroom_bits &&
         std::ranges::equal(a.multipliers, b.multipliers, is_same);
}

Id scaled(Translation& to, const Node& node, const Binary& op) {
  Model& model = to.model;
  Tensor wanted = to.result(node);
  if (wanted.type == kInt32) {
    to.losses.inexact(kStopsAt16Bits);
    wanted.type = kInt16;
  }
  const std::array<float, 3> scales = binary_scales(to.graph, node);
  std::array<Id, 2> both{};
  for (const size_t i : {0, 1}) {
    Tensor kind = to.quantized_kind_of(to.graph.input(node, i));
    kind.scale = scales[i];
    both[i] = model.view(to.input(node, i), kind);
  }
  Tensor result = wanted;
  if (!op.is_comparison()) result.scale = scales[2];
  const Clamp clamp = to.clamp_of(op.clamp, node);
  const Tensor final_kind = result;
  // Its inputs and its result have one type in TFLite.
  const bool changes_width = !op.is_comparison() && model[both[0]].type != result.type;
  if (changes_width) {
    both = {to.widened(both[0]), to.widened(both[1])};
    result = {.type = kInt16, .shape = result.shape, .scale = result.scale};
  }
  const DType type = model[both[0]].type;
  const std::optional<Binary::Scaling> scaling =
      scaling_for(op.kind, type, scales[0], scales[1], scales[2]);
  if (!scaling || (type == kInt16 && (model[both[0]].zero_point | model[both[1]].zero_point |
                                      result.zero_point) != 0)) {
    to.losses.inexact("TFLite lacks it in this type, so it is computed in float32");
    const Id real =
        binary(model, op.kind, {to.dequantized(both[0]), to.dequantized(both[1])},
               {.type = op.is_comparison() ? kBool : kFloat32, .shape = result.shape}, {});
    return op.is_comparison()
               ? real
               : model.hold(
                     model.apply("QUANTIZE", {real}, Model::like(final_kind, model.shape_of(real))),
                     clamp);
  }
  if (!gives_the_same(op.kind, *op.scaling, *scaling)) to.losses.inexact(kOtherRounding);
  if (result.type == final_kind.type && result.zero_point == final_kind.zero_point)
    return binary(model, op.kind, both, result, clamp);
  const Id wide = binary(model, op.kind, both, result, {});
  return model.hold(model.apply("QUANTIZE", {wide}, Model::like(final_kind, model.shape_of(wide))),
                    clamp);
}

bool only_shifts(const Translation& to, const Node& node, const Binary& op) {
  return is_one_of(op.kind, {Binary::Kind::kAdd, Binary::Kind::kSubtract}) &&
         op.scaling->rounding == Rounding::kTwice && op.scaling->headroom_bits == 0 &&
         to.graph.output(node).type == kInt16 && to.graph.input(node).type == kInt16 &&
         std::ranges::all_of(op.scaling->multipliers,
                             [](Multiplier own) { return own.fraction == INT32_MAX; });
}

// TFLite only shifts int16 whose scales are powers of two, if the options let it.
Id shifted_sum(Translation& to, const Node& node, const Binary& op) {
  Model& model = to.model;
  const Tensor result{.type = kInt16,
                      .shape = to.graph.output(node).shape,
                      .scale = std::exp2(std::round(std::log2(to.result(node).scale)))};
  std::vector<Id> both;
  for (const size_t i : {0, 1}) {
    const Id id =
        model.view(to.input(node, i),
                   {.type = kInt16,
                    .shape = to.graph.input(node, i).shape,
                    .scale = std::ldexp(result.scale, op.scaling->multipliers[i].exponent)});
    both.push_back(model.shape_of(id) == result.shape ? id : model.broadcast(id, result.shape));
  }
  return with_clamp(model, op.clamp, result, [&](file::Activation activation) {
    return op.kind == Binary::Kind::kAdd
               ? model.apply("ADD", both, result,
                             [=](auto& builder) {
                               return file::CreateAddOptions(builder, activation, true);
                             })
               : model.apply("SUB", both, result, [=](auto& builder) {
                   return file::CreateSubOptions(builder, activation, true);
                 });
  });
}

// Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7.
Id error_function(Model& model, Id x) {
  const auto constant = [&](double value) { return model.number({.type = kFloat32}, value); };
  const Id scaled_size = model.combine("MUL", model.unary("ABS", x), constant(0.3275911));
  const Id divisor = model.combine("ADD", scaled_size, constant(1));
  const Id t = model.combine("DIV", constant(1), divisor);
  Id sum = model.combine("MUL", t, constant(1.061405429));
  for (const double term : {-1.453152027, 1.421413741, -0.284496736, 0.254829592})
    sum = model.combine("MUL", model.combine("ADD", sum, constant(term)), t);
  const Id tail =
      model.combine("MUL", sum, model.unary("EXP", model.unary("NEG", model.combine("MUL", x, x))));
  const Id size = model.combine("SUB", constant(1), tail);
  return model.combine("MUL", size, model.unary("SIGN", x));
}

}  // namespace

Id write(Translation& to, const Node& node, const Binary& op) {
  if (ignores_scales(op)) return on_stored_values(to, node, op);
  if (only_shifts(to, node, op)) return shifted_sum(to, node, op);
  const Id result = scaled(to, node, op);
  return to.graph.output(node).type == kInt32 ? to.model.cast(result, kInt32) : result;
}

Id write(Translation& to, const Node& node, const Unary& op) {
  using enum Unary::Kind;
  static const std::map<Unary::Kind, std::string> names = {
      {kAbs, "ABS"},   {kSign, "SIGN"},         {kSignOrZero, "SIGN"}, {kFloor, "FLOOR"},
      {kCeil, "CEIL"}, {kRound, "ROUND"},       {kSqrt, "SQRT"},       {kRsqrt, "RSQRT"},
      {kExp, "EXP"},   {kLog, "LOG"},           {kSin, "SIN"},         {kCos, "COS"},
      {kTanh, "TANH"}, {kLogistic, "LOGISTIC"}, {kElu, "ELU"},         {kHardSwish, "HARD_SWISH"}};
  Model& model = to.model;
  Id x = to.input(node);
  if (names.contains(op.kind)) x = model.unary(names.at(op.kind), x);
  if (op.kind == kSwish) x = model.combine("MUL", x, model.unary("LOGISTIC", x));
  if (op.kind == kErf) x = error_function(model, x);
  if (op.kind == kAtan) refuse("it is an arc tangent");
  if (op.kind == kRoundToFloat16 || op.kind == kRoundToBfloat16)
    to.losses.inexact("it stays float32, and is not rounded to 16 bits");
  if (op.kind == kGelu || op.kind == kGeluByTanh) {
    x = model.apply("GELU", {x}, to.result(node),
                    [by_tanh = op.kind == kGeluByTanh](auto& builder) {
                      return file::CreateGeluOptions(builder, by_tanh);
                    });
  }
  return model.hold(x, op.clamp);
}

Id write(Translation& to, const Node& node, const Convert& op) {
  if (op.casts())
    return to.from_stored_values(to.stored_values(node, 0, to.graph.output(node).type), node);
  if (op.kind == Convert::Kind::kQuantizeToEven) to.losses.inexact(kOtherRounding);
  return to.model.apply(op.quantizes() ? "QUANTIZE" : "DEQUANTIZE", {to.input(node)},
                        to.result(node));
}

Id write(Translation& to, const Node& node, const Select& /*op*/) {
  const Tensor result = to.result(node);
  return to.model.apply("SELECT_V2",
                        {to.input(node, 0), to.model.view(to.input(node, 1), result),
                         to.model.view(to.input(node, 2), result)},
                        result);
}

}  // namespace tegula::exporting::lite
