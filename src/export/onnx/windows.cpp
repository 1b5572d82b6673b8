#include "export/onnx/translation.h"
#include "export/resizing.h"

// Pools and resizes.
namespace tegula::exporting::onnx {
namespace {

// Along one axis of the graph's, from the two neighbours of each sample.
Id blend(Model& model, Id input, const Resize& op, int64_t axis) {
  std::vector<Id> terms;
  for (const bool is_second : {false, true}) {
    const Neighbours own(op, axis, is_second);
    Shape shape = model.shape_of(input);
    shape[axis + 1] = std::ssize(own.places);
    const Id values =
        model.move("Gather", {input, model.integers(own.places)}, shape, {{"axis", axis + 1}});
    terms.push_back(
        model.combine("Mul", values, model.add({transposed(own.weights, channels_first())})));
  }
  return model.combine("Add", terms[0], terms[1]);
}

}  // namespace

Attributes attributes_of(const Window& window) {
  return {{"kernel_shape", Shape{window.y.size, window.x.size}},
          {"strides", Shape{window.y.stride, window.x.stride}},
          {"pads", Shape{window.y.before, window.x.before, window.y.after, window.x.after}}};
}

Held write(Translation& to, const Node& node, const Pool& op) {
  const Tensor kind = Translation::quantized_kind_of(to.graph.input(node));
  const bool is_maximum = op.kind == Pool::Kind::kMax;
  if (!is_maximum && kind.scale > 0) to.losses.inexact(kOtherRounding);
  const Id result = to.model.apply(
      is_maximum ? "MaxPool" : "AveragePool", {to.real(node, 0, channels_first())},
      {.type = DType::kFloat32, .shape = permuted(to.graph.output(node).shape, channels_first())},
      attributes_of(op.window));
  // It takes stored values as they are, whatever the result's zero point.
  const auto shift =
      static_cast<float>(to.graph.output(node).zero_point - to.graph.input(node).zero_point);
  return {to.stepped(result, kind, {op.clamp.low + shift, op.clamp.high + shift}, node),
          channels_first()};
}

Held write(Translation& to, const Node& node, const Resize& op) {
  Model& model = to.model;
  const Tensor kind = Translation::quantized_kind_of(to.graph.input(node));
  if (kind.scale > 0) to.losses.inexact(kOtherRounding);
  const Id input = to.real(node, 0, channels_first());
  const UsualResize usual(op, kind.shape, op.arithmetic);
  if (usual.distance > (kind.scale > 0 ? 0.02 : 1e-3))
    return {model.stepped(blend(model, blend(model, input, op, 2), op, 1), kind), channels_first()};
  const Shape shape = permuted(to.graph.output(node).shape, channels_first());
  const std::string rule = usual.rows.aligns_corners   ? "align_corners"
                           : usual.rows.centres_pixels ? "half_pixel"
                                                       : "asymmetric";
  const Id result =
      model.move("Resize", {input, kNoTensor, kNoTensor, model.integers(shape)}, shape,
                 {{"mode", std::string("linear")}, {"coordinate_transformation_mode", rule}});
  return {model.stepped(result, kind), channels_first()};
}

}  // namespace tegula::exporting::onnx
