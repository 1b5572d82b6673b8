#pragma once

#include "graph/graph.h"

namespace tegula::data {

/// What must be known of a model to read files for it, before it is compiled for their shapes.
struct ModelPorts {
  Graph graph;  ///< Its inputs, pixel conventions and metadata, and nothing else.
  /// By input, each shape that it may have, the usual one first. A free size is negative.
  std::vector<std::vector<Shape>> shapes;
  bool has_state = false;

  static ModelPorts of(const Graph& graph);

  /// As if the model had no other input.
  ModelPorts only(size_t input) const;

  size_t count() const { return shapes.size(); }
  const Tensor& tensor(size_t input) const { return graph.tensors[input]; }
  /// With a free batch axis as 1.
  Shape usual_shape(size_t input) const;
  /// Whether a file, a folder or an array of that name is meant for the input.
  bool is_called(size_t input, std::string_view name) const;
};

/// A free first axis becomes 1, unless it is the only axis.
Shape with_one_row(Shape shape);

}  // namespace tegula::data
