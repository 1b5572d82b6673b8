#pragma once

#include "graph/graph.h"

namespace tegula {

/// The shape of an input whose rank is free too.
inline const Shape kAnyShape = {-2};

/// A model's inputs and outputs as its file declares them.
struct DeclaredPorts {
  Graph graph;                                       ///< With no nodes, and -1 for each free size.
  std::vector<std::vector<std::string>> size_names;  ///< By tensor and axis. A name may be empty.
  /// By input: its shape where the user gives none. A size that has no default is still negative.
  std::vector<Shape> default_shapes;
  bool has_state = false;

  void add(std::vector<TensorId>& side, Tensor tensor, std::vector<std::string> names = {});

  /// As in "[batch, 3, ?, ?]".
  std::string shown_shape(TensorId id) const;
  /// Refuses a shape that is not good, or differs in its rank or in a size that is not free.
  Status check_fits(size_t input, const Shape& shape) const;
};

}  // namespace tegula
