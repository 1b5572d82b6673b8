#include "graph/builder.h"

#include "graph/composites.h"
#include "graph/infer.h"
#include "graph/validate.h"

namespace tegula {

Result<TensorId> GraphBuilder::add_tensor(Tensor tensor) {
  TG_TRY(check_tensor(tensor));
  graph_.tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(graph_.tensors.size() - 1);
}

Result<TensorId> GraphBuilder::add_input(Tensor tensor) {
  tensor.data = {};
  TG_ASSIGN(const TensorId id, add_tensor(std::move(tensor)));
  graph_.inputs.push_back(id);
  return id;
}

Result<TensorId> GraphBuilder::add_constant(Tensor tensor) {
  if (!tensor.is_constant()) return fail("a constant has no data");
  return add_tensor(std::move(tensor));
}

void GraphBuilder::begin_layer(std::string name, std::string op, bool has_dynamic_scales) {
  graph_.layers.push_back(
      {.name = std::move(name), .op = std::move(op), .has_dynamic_scales = has_dynamic_scales});
}

Result<std::vector<TensorId>> GraphBuilder::add_node_with_outputs(Primitive op,
                                                                  std::vector<TensorId> inputs,
                                                                  std::vector<Tensor> outputs) {
  std::vector<DType> types;
  for (const Tensor& output : outputs) types.push_back(output.type);
  TG_ASSIGN(std::vector<Shape> shapes, infer_shapes(graph_, op, inputs, types));
  std::vector<TensorId> ids;
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].shape = std::move(shapes[i]);
    outputs[i].data = {};
    TG_ASSIGN(ids.emplace_back(), add_tensor(std::move(outputs[i])));
  }
  const auto layer = static_cast<LayerId>(graph_.layers.size() - 1);
  graph_.nodes.push_back({std::move(op), std::move(inputs), ids, layer});
  return ids;
}

Result<TensorId> GraphBuilder::add_node(Primitive op, std::vector<TensorId> inputs, Tensor output) {
  TG_ASSIGN(const std::vector<TensorId> ids,
            add_node_with_outputs(std::move(op), std::move(inputs), {std::move(output)}));
  return ids[0];
}

Result<Graph> GraphBuilder::build(std::vector<TensorId> outputs) && {
  graph_.outputs = std::move(outputs);
  std::vector<Composite> composites = std::exchange(graph_.composites, {});
  name_states(graph_);
  TG_TRY(validate(graph_));
  graph_.composites = std::move(composites);
  locate_composites(graph_);
  return std::move(graph_);
}

}  // namespace tegula
