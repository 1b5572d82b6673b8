#include <numbers>

#include "export/onnx/translation.h"
#include "export/real_scales.h"
#include "export/tflite/table_forms.h"
#include "graph/quantization.h"

namespace tegula::exporting::onnx {
namespace {

using enum DType;

Id binary(Model& model, Binary::Kind kind, Id a, Id b) {
  using enum Binary::Kind;
  const DType type = model[a].type;
  const auto compare = [&](const char* name) {
    const Id id = model.combine(name, a, b);
    model.tensors[id].type = kBool;
    return id;
  };
  const auto with_itself = [&](Id id) { return model.combine("Mul", id, id); };
  switch (kind) {
    case kAdd:
      return model.combine("Add", a, b);
    case kSubtract:
      return model.combine("Sub", a, b);
    case kMultiply:
      return model.combine("Mul", a, b);
    case kDivide:
      return model.combine("Div", a, b);
    case kSquaredDifference:
      return with_itself(model.combine("Sub", a, b));
    case kPrelu: {
      if (const Tensor slope = model[b];
          slope.is_constant() && slope.elements() == 1 && type == kFloat32)
        return model.unary("LeakyRelu", a, {{"alpha", slope.data.as<float>()[0]}});
      const Shape shape = importing::must(broadcast_shape(model.shape_of(a), model.shape_of(b)));
      return model.combine("PRelu", shape == model.shape_of(a) ? a : model.broadcast(a, shape), b);
    }
    case kMaximum:
      return model.combine(type == kBool ? "Or" : "Max", a, b);
    case kMinimum:
      return model.combine(type == kBool ? "And" : "Min", a, b);
    case kFloorDivide:
      return type == kFloat32
                 ? model.unary("Floor", model.combine("Div", a, b))
                 : model.combine("Div", model.combine("Sub", a, model.combine("Mod", a, b)), b);
    case kFloorModulo:
      return type == kFloat32
                 ? model.combine("Sub", a,
                                 model.combine("Mul", binary(model, kFloorDivide, a, b), b))
                 : model.combine("Mod", a, b);
    case kPower:
      return model.combine("Pow", a, b);
    case kEqual:
      return compare("Equal");
    case kNotEqual:
      return model.unary("Not", compare("Equal"));
    case kLess:
      return compare("Less");
    case kLessEqual:
      return compare("LessOrEqual");
  }
  return kNoTensor;
}

// GELU is written out, since it became an operator only in opset 20.
Id function_of(Model& model, Unary::Kind kind, Id x) {
  using enum Unary::Kind;
  static const std::map<Unary::Kind, std::string> names = {
      {kAbs, "Abs"},          {kSign, "Sign"}, {kSignOrZero, "Sign"},
      {kFloor, "Floor"},      {kCeil, "Ceil"}, {kRound, "Round"},
      {kSqrt, "Sqrt"},        {kExp, "Exp"},   {kLog, "Log"},
      {kSin, "Sin"},          {kCos, "Cos"},   {kTanh, "Tanh"},
      {kLogistic, "Sigmoid"}, {kElu, "Elu"},   {kHardSwish, "HardSwish"},
      {kErf, "Erf"},          {kAtan, "Atan"}};
  const auto times = [&](Id id, double value) {
    return model.combine("Mul", id, model.real_number(value));
  };
  const auto gate = [&](Id ramp) {
    return times(model.combine("Mul", x, model.combine("Add", ramp, model.real_number(1))), 0.5);
  };
  if (names.contains(kind)) return model.unary(names.at(kind), x);
  if (kind == kRsqrt) return model.unary("Reciprocal", model.unary("Sqrt", x));
  if (kind == kSwish) return model.combine("Mul", x, model.unary("Sigmoid", x));
  if (kind == kRoundToFloat16 || kind == kRoundToBfloat16)
    return model.cast(model.cast(x, kind == kRoundToFloat16 ? kFloat16 : kBfloat16), kFloat32);
  if (kind == kGelu)
    return gate(
        model.unary("Erf", model.combine("Div", x, model.real_number(std::numbers::sqrt2))));
  if (kind != kGeluByTanh) return x;
  const Id cube = model.combine("Mul", model.combine("Mul", x, x), x);
  return gate(model.unary("Tanh", times(model.combine("Add", x, times(cube, 0.044715)),
                                        std::sqrt(2 / std::numbers::pi))));
}

// A table in ONNX's own rounding must stay exact. Any other is only worth its function.
std::optional<Function> function_for(Translation& to, const Steps& steps, const Tensor& input,
                                     const Tensor& output) {
  std::optional<Function> function = function_behind(steps, input, output);
  if (function && rounded_results(*function, steps, input, output) == steps.results)
    return function;
  if (to.has_own_rounding) return std::nullopt;
  if (const std::optional<lite::TableForm> form = lite::exact_form(steps, input, output))
    function = form->function;
  if (function) to.losses.inexact(kOtherRounding);
  return function;
}

Id write_function(Model& model, const Function& function, const Steps& steps, Id input,
                  const Tensor& output) {
  const Tensor from = model[input];
  Id y = model.real(input);
  if (function.line) {
    const Line line = *function.line;
    y = model.combine("Mul", y, model.real_number(line.slope * output.scale / from.scale));
    y = model.combine(
        "Add", y,
        model.real_number((line.offset + line.slope * from.zero_point - output.zero_point) *
                          output.scale));
  } else {
    y = function.leak ? model.unary("LeakyRelu", y, {{"alpha", *function.leak}})
                      : function_of(model, function.kind, y);
  }
  Steps open = steps;
  std::tie(open.low, open.high) = std::pair{range_of(output.type).low, range_of(output.type).high};
  const auto [low, high] = std::ranges::minmax(rounded_results(function, open, from, output));
  const auto value = [&](int32_t stored) {
    return output.scale * static_cast<float>(stored - output.zero_point);
  };
  return model.stepped(model.hold(y, {low < steps.low ? value(steps.low) : -INFINITY,
                                      high > steps.high ? value(steps.high) : INFINITY}),
                       output);
}

}  // namespace

Held write(Translation& to, const Node& node, const Binary& op) {
  Model& model = to.model;
  const Shape order = to.order_for(node);
  const DType type = to.graph.input(node).type;
  const bool takes_stored_values = ignores_scales(op);
  if (takes_stored_values && (!op.chooses_a_value() || to.graph.output(node).scale == 0)) {
    const DType wide =
        size_of(type) >= 4 || (type == kBool && op.chooses_a_value()) ? type : kInt32;
    const Id a = to.stored_values(node, 0, order, wide);
    return {
        to.from_stored_values(
            model.hold(binary(model, op.kind, a, to.stored_values(node, 1, order, wide)), op.clamp),
            node),
        order};
  }
  Tensor result = Translation::quantized_kind_of(to.graph.output(node));

  if (!takes_stored_values && op.scaling->rounding == Rounding::kTwice)
    to.losses.inexact(kOtherRounding);
  const std::array<float, 3> scales = takes_stored_values
                                          ? std::array{result.scale, result.scale, result.scale}
                                          : binary_scales(to.graph, node);
  const auto operand = [&](size_t i) {
    Tensor kind =
        takes_stored_values ? result : Translation::quantized_kind_of(to.graph.input(node, i));
    kind.scale = scales[i];
    return model.real(model.relabelled(to.arranged(node.inputs[i], order), kind));
  };
  const Id a = operand(0);
  const Id real = binary(model, op.kind, a, operand(1));
  if (op.is_comparison()) return {real, order};
  if (result.type == kInt32)
    return {scaled_to_int32(model, real, 1.0 / scales[2], to.graph.output(node)), order};
  result.scale = scales[2];
  return {to.stepped(real, result, op.clamp, node), order};
}

Held write(Translation& to, const Node& node, const Unary& op) {
  const Shape order = to.order_for(node);
  return {
      to.model.hold(function_of(to.model, op.kind, to.arranged(node.inputs[0], order)), op.clamp),
      order};
}

Held write(Translation& to, const Node& node, const Convert& op) {
  const Shape order = to.order_for(node);
  const Tensor& output = to.graph.output(node);
  if (op.casts())
    return {to.from_stored_values(to.stored_values(node, 0, order, output.type), node), order};
  if (op.kind == Convert::Kind::kQuantize) to.losses.inexact(kOtherRounding);
  return {to.model.stepped(to.real(node, 0, order), Translation::quantized_kind_of(output)), order};
}

Held write(Translation& to, const Node& node, const Recode& op) {
  if (op.kind != Recode::Kind::kValue) refuse("{}", Recode::kWhyOnHost);
  const Shape order = to.order_for(node);
  return {to.model.cast(to.arranged(node.inputs[0], order), to.graph.output(node).type), order};
}

Held write(Translation& to, const Node& node, const Select& /*op*/) {
  Model& model = to.model;
  const Shape order = to.order_for(node);
  const Tensor result = Translation::kind_of(to.graph.output(node));
  // Runtimes have it for few types.
  const auto operand = [&](size_t i) {
    const Id id = model.relabelled(to.arranged(node.inputs[i], order), result);
    return result.scale > 0 || size_of(result.type) >= 4 ? model.real(id) : model.cast(id, kInt32);
  };
  const std::vector operands = {to.arranged(node.inputs[0], order), operand(1), operand(2)};
  const Id chosen = model.apply("Where", operands,
                                Model::like(model[operands[1]], permuted(result.shape, order)));
  return {result.scale > 0 ? model.stepped(chosen, result) : model.cast(chosen, result.type),
          order};
}

Held write(Translation& to, const Node& node, const Lookup& /*op*/) {
  Model& model = to.model;
  const Shape order = to.order_for(node);
  const Id input = to.arranged(node.inputs[0], order);
  const Tensor from = model[input];
  const Tensor result = Translation::kind_of(to.graph.output(node));
  Tensor given = to.graph.input(node, 1);
  given.is_unsigned = to.graph.output(node).is_unsigned;
  Tensor table = in_order_of_values(to.graph.input(node), Translation::constant(given));
  const int32_t first = range_of(from.type).low;

  if (is_proportional(table, first) && result.type != kBool)
    return {from.type == result.type ? input : model.cast(input, result.type), order};
  if (result.type == kFloat32 && from.scale > 0 &&
      is_proportional(table, first - from.zero_point, from.scale))
    return {model.real(input), order};
  if (from.scale > 0 && result.scale > 0) {
    const Steps steps(from.type, table);
    if (const std::optional<Function> function = function_for(to, steps, from, result))
      return {write_function(model, *function, steps, input, result), order};
  }
  Id places = model.cast(input, kInt32);
  if (first != 0) places = model.combine("Add", places, model.number(model[places], -first));
  return {model.apply("Gather", {model.add({table}), places}, Model::like(result, from.shape)),
          order};
}

}  // namespace tegula::exporting::onnx
