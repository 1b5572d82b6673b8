#pragma once

#include "graph/graph.h"

namespace tegula {

/// Builds a valid graph: each node is checked and its output's shape inferred as it is added.
class GraphBuilder {
 public:
  Result<TensorId> add_input(Tensor tensor);
  Result<TensorId> add_constant(Tensor tensor);

  /// Nodes that follow belong to this layer.
  void begin_layer(std::string name, std::string op);

  /// `output` gives the name, type and quantization of the result; its shape is ignored.
  Result<TensorId> add_node(Primitive op, std::vector<TensorId> inputs, Tensor output);

  /// The reference lasts until the next tensor is added.
  const Tensor& tensor(TensorId id) const { return graph_.tensors[id]; }

  Result<Graph> finish(std::vector<TensorId> outputs) &&;

 protected:
  Result<TensorId> add_tensor(Tensor tensor);

  Graph graph_;
};

}  // namespace tegula
