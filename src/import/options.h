#pragma once

#include "graph/graph.h"

// What a user may ask of any importer.
namespace tegula {

struct NamedShape {
  std::string name;  ///< Empty for the next input that is not named.
  Shape shape;
};

/// The input shapes of one shape group.
using ShapeSet = std::vector<NamedShape>;

struct ImportOptions {
  ShapeSet shapes;
  Numerics numerics = Numerics::kTflite;
  std::vector<std::string> outputs;  ///< The tensors to stop at, if not the model's own outputs.
};

/// From text such as "image=1x224x224x3,mask=1x224".
Result<ShapeSet> parse_shapes(std::string_view text);

/// Nothing for an input that the set leaves out. A shape must keep its input's rank.
Result<std::vector<std::optional<Shape>>> shapes_by_input(std::span<const Tensor> inputs,
                                                          const ShapeSet& shapes);

}  // namespace tegula
