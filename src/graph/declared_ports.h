#pragma once

#include "graph/graph.h"

namespace tegula {

/// The shape of an input whose rank is free too.
inline const Shape kAnyShape = {-2};

struct GrowingAxis {
  std::string input;
  int64_t axis = 0;
};

/// State that starts empty, and grows with each token.
struct DeclaredCache {
  static constexpr int64_t kUsualLimit = 8192;
  static constexpr int64_t kLargestLimit = 1 << 20;

  struct Part {
    Tensor tensor;  ///< As its input is declared.
    int64_t axis = 0;
  };
  std::vector<Part> tensors;
  std::vector<GrowingAxis> masks;  ///< Inputs that cover the cache and the new tokens.
  std::string tokens;              ///< The input that is [batch, new tokens, ...], if any is.

  /// Any other free size is 1: an operator that leaves it open takes it from the new tokens.
  Shape shape_of(size_t part, int64_t batch, int64_t length) const;
};

/// A model's inputs and outputs as its file declares them.
struct DeclaredPorts {
  Graph graph;                                       ///< With no nodes, and -1 for each free size.
  std::vector<std::vector<std::string>> size_names;  ///< By tensor and axis. A name may be empty.
  /// By input: its shape where the user gives none. A size that has no default is still negative.
  std::vector<Shape> default_shapes;
  bool has_state = false;
  std::optional<DeclaredCache> cache;

  void add(std::vector<TensorId>& side, Tensor tensor, std::vector<std::string> names = {});

  /// As in "[batch, 3, ?, ?]".
  std::string shown_shape(TensorId id) const;
  /// Refuses a shape that is not good, or differs in its rank or in a size that is not free.
  Status check_fits(size_t input, const Shape& shape) const;
};

}  // namespace tegula
