#include "export/onnx/translation.h"

#include "export/real_scales.h"
#include "graph/quantization.h"

namespace tegula::exporting::onnx {

Translation::Translation(const Graph& source, std::map<TensorId, Hybrid> its_hybrids)
    : graph(source),
      hybrids(std::move(its_hybrids)),
      has_own_rounding(rounds_as_onnx(source)),
      losses(source),
      held_(source.tensors.size()) {}

Tensor Translation::kind_of(const Tensor& tensor) {
  Tensor kind{.type = tensor.is_unsigned ? DType::kUInt8 : tensor.type, .shape = tensor.shape};
  if (tensor.scale == 0 || (!is_8_bit(tensor.type) && tensor.type != DType::kInt16)) return kind;
  kind.scale = tensor.scale;
  kind.zero_point = tensor.zero_point + (tensor.is_unsigned ? 128 : 0);
  return kind;
}

Tensor Translation::quantized_kind_of(const Tensor& tensor) {
  Tensor own = tensor;
  own.scale = scale_or_one(tensor);
  return kind_of(own);
}

Tensor Translation::constant(const Tensor& tensor) {
  Tensor own = kind_of(tensor);
  own.name = tensor.name;
  own.data = tensor.is_unsigned ? as_unsigned(tensor.data) : tensor.data;
  return own;
}

Shape Translation::order_of(TensorId id) const {
  return graph.tensors[id].is_constant() ? natural_order(graph.tensors[id].shape.size())
                                         : held_[id].order;
}

Shape Translation::order_for(const Node& node) const {
  const size_t rank = graph.output(node).shape.size();
  Shape order = natural_order(rank);
  int64_t most = 0;
  for (const TensorId id : node.inputs) {
    const Tensor& input = graph.tensors[id];
    if (input.is_constant() || input.shape.size() != rank || input.elements() <= most) continue;
    most = input.elements();
    order = order_of(id);
  }
  return order;
}

Id Translation::arranged(TensorId id, const Shape& order) {
  const auto [known, is_new] = arrangements_.try_emplace({id, order});
  if (!is_new) return known->second;
  Tensor tensor = graph.tensors[id];
  const size_t rank = tensor.shape.size();
  tensor.shape.insert(tensor.shape.begin(), order.size() - rank, 1);
  if (tensor.is_constant()) {
    if (graph.tensors[id].shape.empty())
      return known->second = model.add({constant(graph.tensors[id])});
    return known->second = model.add({transposed(constant(tensor), order)});
  }
  const Held own = rank == order.size() ? held_[id] : reshaped(id, tensor.shape);
  return known->second =
             write_transposition(model, own.id, permuted(inverse_order(own.order), order));
}

Id Translation::real(const Node& node, size_t i, const Shape& order) {
  return model.real(
      model.relabelled(arranged(node.inputs[i], order), quantized_kind_of(graph.input(node, i))));
}

Id Translation::stepped(Id real, const Tensor& kind, Clamp clamp, const Node& node) {
  if (kind.scale == 0) return model.hold(real, clamp);
  const Tensor& output = graph.output(node);
  const IntegerRange all = range_of(output.type);
  const IntegerRange wanted = range_of(output.type, clamp);
  const auto value = [&](int32_t stored) {
    return kind.scale * static_cast<float>(stored - output.zero_point);
  };
  return model.stepped(model.hold(real, {wanted.low > all.low ? value(wanted.low) : -INFINITY,
                                         wanted.high < all.high ? value(wanted.high) : INFINITY}),
                       kind);
}

Id Translation::stored_values(const Node& node, size_t i, const Shape& order, DType type) {
  const Id id = arranged(node.inputs[i], order);
  if (!graph.input(node, i).is_unsigned) return model.cast(id, type);
  const Id wide = model.cast(id, DType::kInt32);
  return model.cast(model.combine("Sub", wide, model.number(model[wide], 128)), type);
}

Id Translation::from_stored_values(Id id, const Node& node) {
  if (!graph.output(node).is_unsigned) return model.cast(id, graph.output(node).type);
  const Id wide = model.cast(id, DType::kInt32);
  return model.cast(model.combine("Add", wide, model.number(model[wide], 128)), DType::kUInt8);
}

void Translation::define(TensorId id, Held value) {
  const Tensor& tensor = graph.tensors[id];
  value.id = model.relabelled(model.reshape(value.id, permuted(tensor.shape, value.order)),
                              kind_of(tensor));
  if (std::string& name = model.tensors[value.id].name; name.empty()) name = tensor.name;
  held_[id] = std::move(value);
}

Held Translation::reshaped(TensorId id, const Shape& shape) {
  const auto longer_axes = [](const Shape& sizes) {
    Shape axes = natural_order(sizes.size());
    std::erase_if(axes, [&](int64_t axis) { return sizes[axis] == 1; });
    return axes;
  };
  const Shape& from = graph.tensors[id].shape;
  const Shape before = longer_axes(from);
  const Shape after = longer_axes(shape);
  Shape order = natural_order(shape.size());
  if (graph.tensors[id].is_constant() || permuted(from, before) != permuted(shape, after) ||
      !moves_elements(from, held_[id].order))
    return {model.reshape(natural(id), shape), order};
  auto place = after.begin();
  for (const int64_t axis : held_[id].order) {
    if (from[axis] != 1) order[*place++] = after[std::ranges::find(before, axis) - before.begin()];
  }
  return {model.reshape(held_[id].id, permuted(shape, order)), order};
}

Id scaled_to_int32(Model& model, Id floats, double gain, const Tensor& output) {
  if (gain != 1)
    floats = model.unary("Round", model.combine("Mul", floats, model.real_number(gain)));
  if (output.zero_point != 0)
    floats = model.combine("Add", floats, model.real_number(output.zero_point));
  return model.cast(floats, DType::kInt32);
}

}  // namespace tegula::exporting::onnx
