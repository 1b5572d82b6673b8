#include "export/onnx/translation.h"
#include "export/real_scales.h"
#include "graph/quantization.h"
#include "import/tflite/scaling.h"

// Operators that work along an axis.
namespace tegula::exporting::onnx {
namespace {

using enum DType;

// The axes are the first attribute, where the file's writer looks for them.
Id reduce(Model& model, const std::string& name, Id input, const Shape& places) {
  Tensor result = model[input];
  for (const int64_t place : places) result.shape[place] = 1;
  if (places.empty()) return input;
  if (name == "ReduceMean" && places == Shape{2, 3} && result.shape.size() == 4 &&
      result.type == kFloat32)
    return model.apply("GlobalAveragePool", {input}, result);
  return model.apply(name, {input}, result, {{"axes", places}});
}

}  // namespace

Held write(Translation& to, const Node& node, const Reduce& op) {
  using enum Reduce::Kind;
  Model& model = to.model;
  const Shape order = to.order_for(node);
  Shape places = permuted(inverse_order(order), op.axes);
  std::ranges::sort(places);
  const Tensor& input = to.graph.input(node);
  const Tensor& output = to.graph.output(node);
  if (op.kind == kScaledSum) {
    if (op.rounding != Rounding::kFloat32) to.losses.inexact(kOtherRounding);
    Tensor result = Translation::quantized_kind_of(output);
    const double gain = real_value(op.multiplier, op.rounding) * result.scale / scale_or_one(input);
    const bool is_sum = std::abs(gain - 1) < 1e-4;
    const int64_t count = is_sum ? 1 : input.elements() / output.elements();
    if (const double rest = gain * static_cast<double>(count); std::abs(rest - 1) > 1e-4)
      result.scale = static_cast<float>(result.scale / rest);
    return {model.stepped(
                reduce(model, is_sum ? "ReduceSum" : "ReduceMean", to.real(node, 0, order), places),
                result),
            order};
  }
  static const std::map<Reduce::Kind, std::string> names = {{kSum, "ReduceSum"},
                                                            {kMean, "ReduceMean"},
                                                            {kProduct, "ReduceProd"},
                                                            {kMax, "ReduceMax"},
                                                            {kMin, "ReduceMin"}};
  if (op.chooses_a_value() && input.scale > 0)
    return {model.stepped(reduce(model, names.at(op.kind), to.real(node, 0, order), places),
                          Translation::kind_of(input)),
            order};
  const Id values = to.stored_values(node, 0, order, size_of(input.type) < 4 ? kInt32 : input.type);
  return {to.from_stored_values(reduce(model, names.at(op.kind), values, places), node), order};
}

Held write(Translation& to, const Node& node, const Softmax& op) {
  Model& model = to.model;
  const Tensor& input = to.graph.input(node);
  Held rows{.order = input.shape.empty() ? Shape{0} : to.order_for(node)};
  rows.id = model.reshape(to.real(node, 0, rows.order),
                          input.shape.empty() ? Shape{1} : permuted(input.shape, rows.order));
  double beta = op.beta;
  Tensor result = Translation::kind_of(to.graph.output(node));
  if (input.type != kFloat32) {
    to.losses.inexact(kOtherRounding);
    const bool is_wide = input.type == kInt16;
    beta = real_value(op.multiplier, Rounding::kTwice) *
           (is_wide ? tflite::kInt16SoftmaxStep : 0x1p-26) / scale_or_one(input);
    if (!op.logarithm) {
      result.scale = result.type != kInt16 ? 0x1p-8F : is_wide ? 0x1p-15F : 0x1p-16F;
      result.zero_point = is_wide ? 0 : range_of(result.type).low;
    }
  }
  if (std::abs(beta - 1) > 1e-6) rows.id = model.combine("Mul", rows.id, model.real_number(beta));
  const Id real = model.unary(op.logarithm ? "LogSoftmax" : "Softmax", rows.id,
                              {{"axis", rows.place_of(std::ssize(rows.order) - 1)}});
  return {model.stepped(real, result), to.order_for(node)};
}

Held write(Translation& to, const Node& node, const L2Normalize& /*op*/) {
  to.losses.inexact(kOtherRounding);
  const Shape order = natural_order(to.graph.input(node).shape.size());
  return {to.model.stepped(to.model.unary("LpNormalization", to.real(node, 0, order)),
                           Translation::kind_of(to.graph.output(node))),
          order};
}

Held write(Translation& to, const Node& node, const TopK& op) {
  Model& model = to.model;
  const Tensor& input = to.graph.input(node);
  const Tensor& output = to.graph.output(node);
  Held own{.order = to.order_for(node)};
  own.id = input.scale > 0 ? to.real(node, 0, own.order)
                           : to.stored_values(node, 0, own.order,
                                              size_of(input.type) < 4 ? kInt32 : input.type);
  const Tensor result{.type = kInt64, .shape = permuted(output.shape, own.order)};
  Attributes attributes = {{"axis", own.place_of(op.axis)}};
  if (op.count == 1)
    return {model.cast(
                model.apply(op.takes_smallest ? "ArgMin" : "ArgMax", {own.id}, result, attributes),
                output.type),
            own.order};
  attributes.push_back({"largest", int64_t{op.takes_smallest ? 0 : 1}});
  const std::vector both = {model.add({Model::like(model[own.id], result.shape)}),
                            model.add({result})};
  model.operations.push_back({"TopK", {own.id, model.integers({op.count})}, both, attributes});
  return {model.cast(both[1], output.type), own.order};
}

Held write(Translation& to, const Node& node, const Gather& op) {
  Model& model = to.model;
  const Shape& from = to.graph.input(node).shape;
  const Tensor& places = to.graph.input(node, 1);
  const Shape& shape = to.graph.output(node).shape;
  const Id indices = model.cast(to.natural(node.inputs[1]),
                                places.type == kInt32 && op.batch_axes == 0 ? kInt32 : kInt64);
  if (op.batch_axes == 0 && places.shape.size() == 1) {
    const Held data{.order = to.order_of(node.inputs[0])};
    return {model.move("Gather", {to.arranged(node.inputs[0], data.order), indices},
                       permuted(shape, data.order), {{"axis", data.place_of(op.axis)}}),
            data.order};
  }
  const Id data = to.natural(node.inputs[0]);
  if (op.batch_axes == 0)
    return {model.move("Gather", {data, indices}, shape, {{"axis", op.axis}}),
            natural_order(shape.size())};
  const int64_t batch = element_count(from, 0, op.batch_axes);
  const int64_t outer = element_count(from, op.batch_axes, op.axis);
  const int64_t inner = element_count(from, op.axis + 1);
  const int64_t count = places.elements() / batch;
  const Id rows = write_transposition(
      model, model.reshape(data, {batch, outer, from[op.axis], inner}), {0, 2, 1, 3});
  const Id chosen = model.move("GatherND", {rows, model.reshape(indices, {batch, count, 1})},
                               {batch, count, outer, inner}, {{"batch_dims", int64_t{1}}});
  return {write_transposition(model, chosen, {0, 2, 1, 3}), natural_order(shape.size())};
}

Held write(Translation& to, const Node& node, const Scatter& op) {
  using enum Binary::Kind;
  Model& model = to.model;
  if (is_one_of(op.join.value_or(kAdd), {kMaximum, kMinimum}))
    model.opset = std::max<int64_t>(model.opset, 18);
  const std::string reduction = !op.join               ? "none"
                                : op.join == kAdd      ? "add"
                                : op.join == kMultiply ? "mul"
                                : op.join == kMaximum  ? "max"
                                                       : "min";
  const Id indices =
      model.reshape(to.natural(node.inputs[1]), {to.graph.input(node, 1).elements(), 1});
  return {
      model.apply("ScatterND", {to.natural(node.inputs[0]), indices, to.natural(node.inputs[2])},
                  Translation::kind_of(to.graph.output(node)), {{"reduction", reduction}}),
      natural_order(2)};
}

}  // namespace tegula::exporting::onnx
