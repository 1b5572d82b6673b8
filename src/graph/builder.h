#pragma once

#include "graph/graph.h"

namespace tegula {

/// Builds a valid graph: each node is checked and its output's shape inferred as it is added.
class GraphBuilder {
 public:
  Result<TensorId> add_input(Tensor tensor);
  Result<TensorId> add_constant(Tensor tensor);

  /// Nodes that follow belong to this layer.
  void begin_layer(Layer layer) { graph_.layers.push_back(std::move(layer)); }
  void begin_layer(std::string name, std::string op, bool has_dynamic_scales = false);

  /// `outputs` give the name, type and quantization of each result; their shapes are ignored.
  Result<std::vector<TensorId>> add_node_with_outputs(Primitive op, std::vector<TensorId> inputs,
                                                      std::vector<Tensor> outputs);
  /// The same for a primitive with one result.
  Result<TensorId> add_node(Primitive op, std::vector<TensorId> inputs, Tensor output);

  /// Says that the current layer's nodes compute `output` from `inputs` as `op` does. It is dropped
  /// if they are not one run of nodes, or the tensors are not of the kind that `op` takes.
  void add_composite(CompositeOp op, std::vector<TensorId> inputs, TensorId output) {
    graph_.composites.push_back({op, std::move(inputs), output});
  }

  /// The reference lasts until the next tensor is added.
  const Tensor& tensor(TensorId id) const { return graph_.tensors[id]; }

  Result<Graph> build(std::vector<TensorId> outputs) &&;

 protected:
  Result<TensorId> add_tensor(Tensor tensor);

  Graph graph_;
};

}  // namespace tegula
