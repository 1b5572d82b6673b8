#include "graph/builder.h"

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

void GraphBuilder::begin_layer(std::string name, std::string op) {
  graph_.layers.push_back({.name = std::move(name), .op = std::move(op)});
}

Result<TensorId> GraphBuilder::add_node(Primitive op, std::vector<TensorId> inputs, Tensor output) {
  TG_ASSIGN(output.shape, infer_shape(graph_, op, inputs, output.type));
  output.data = {};
  TG_ASSIGN(const TensorId id, add_tensor(std::move(output)));
  const auto layer = static_cast<LayerId>(graph_.layers.size() - 1);
  graph_.nodes.push_back({std::move(op), std::move(inputs), {id}, layer});
  return id;
}

Result<Graph> GraphBuilder::finish(std::vector<TensorId> outputs) && {
  graph_.outputs = std::move(outputs);
  TG_TRY(validate(graph_));
  return std::move(graph_);
}

}  // namespace tegula
