#include "export/tflite/translation.h"

#include "base/overloaded.h"
#include "export/real_scales.h"

namespace tegula::exporting::lite {
namespace {

bool needs_unsigned(const Graph& graph, const Node& node) {
  if (!graph.output(node).is_unsigned) return false;
  return std::visit(
      Overloaded{
          [&](const Convolution&) { return graph.input(node, 1).zero_point != 0; },
          [](const Pool& op) { return op.kind == Pool::Kind::kAverageTiesUp; },
          [](const Resize& op) { return op.arithmetic == Resize::Arithmetic::kFloatUnsigned; },
          [](const Reduce& op) { return op.kind == Reduce::Kind::kScaledSum; },
          [](const L2Normalize& op) { return op.shifts_first; }, [](const auto&) { return false; }},
      node.op);
}

}  // namespace

Translation::Translation(const Graph& source, std::map<TensorId, Hybrid> its_hybrids)
    : graph(source),
      hybrids(std::move(its_hybrids)),
      keeps_unsigned(
          std::ranges::any_of(source.nodes,
                              [&](const Node& node) { return needs_unsigned(source, node); }) &&
          !rounds_as_onnx(source)),
      has_other_rounding(rounds_as_onnx(source)),
      losses(source),
      ids_(source.tensors.size(), kNoTensor) {}

Tensor Translation::kind_of(const Tensor& tensor) const {
  Tensor kind = Model::like(tensor, tensor.shape);
  if (size_of(kind.type) > 2) return {.type = kind.type, .shape = kind.shape};
  if (shift_of(tensor) != 0) kind.type = DType::kUInt8;
  kind.zero_point += shift_of(tensor);
  if (kind.scale == 0 && kind.zero_point != 0) kind.scale = 1;
  return kind;
}

Tensor Translation::quantized_kind_of(const Tensor& tensor) const {
  Tensor kind = kind_of(tensor);
  if (kind.scale == 0 && (is_8_bit(kind.type) || kind.type == DType::kInt16)) kind.scale = 1;
  return kind;
}

Clamp Translation::clamp_of(Clamp clamp, const Node& node) const {
  const auto shift = static_cast<float>(shift_of(graph.output(node)));
  return {clamp.low + shift, clamp.high + shift};
}

Id Translation::constant(const Tensor& tensor) {
  Tensor own = kind_of(tensor);
  own.name = tensor.name;
  own.data = shift_of(tensor) == 0 ? tensor.data : as_unsigned(tensor.data);
  return model.add({own});
}

Id Translation::id_of(TensorId id) {
  if (ids_[id] == kNoTensor) ids_[id] = constant(graph.tensors[id]);
  return ids_[id];
}

void Translation::define(TensorId id, Id value) {
  const Tensor& tensor = graph.tensors[id];
  ids_[id] = model.view(value, kind_of(tensor));
  if (std::string& name = model.tensors[ids_[id]].name; name.empty()) name = tensor.name;
}

Id Translation::stored_values(const Node& node, size_t i, DType type) {
  const Id id = id_of(node.inputs[i]);
  if (shift_of(graph.input(node, i)) == 0) return model.cast(id, type);
  const Id wide = model.cast(id, DType::kInt32);
  return model.cast(model.combine("SUB", wide, model.number(model[wide], 128)), type);
}

Id Translation::from_stored_values(Id id, const Node& node) {
  if (shift_of(graph.output(node)) == 0) return model.cast(id, graph.output(node).type);
  const Id wide = model.cast(id, DType::kInt32);
  return model.cast(model.combine("ADD", wide, model.number(model[wide], 128)), DType::kUInt8);
}

Id Translation::widened(Id id) {
  const Tensor own = model[id];
  if (own.type == DType::kInt16) {
    if (own.zero_point != 0) refuse("TFLite's int16 has no zero point");
    return id;
  }
  if (own.type == DType::kUInt8)
    id = model.apply("QUANTIZE", {id},
                     {.shape = own.shape, .scale = own.scale, .zero_point = own.zero_point - 128});
  return model.widen(id, own.scale);
}

}  // namespace tegula::exporting::lite
