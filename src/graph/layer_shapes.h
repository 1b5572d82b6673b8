#pragma once

#include "graph/graph.h"

namespace tegula {

/// By tensor: whether a layer other than its own reads it, or the model gives it. The others are
/// steps on a layer's way.
std::vector<bool> layer_outputs(const Graph& graph);

/// Of the tensors that a layer takes from other layers and gives to them, with their axes in the
/// source's order. Weights are left out, and a layer with no work has none.
struct LayerShapes {
  std::vector<Shape> inputs, outputs;
};

std::vector<LayerShapes> shapes_by_layer(const Graph& graph);

/// As in "1x8x8x3, 1x8x8x3 -> 1x8x8x6".
std::string to_string(const LayerShapes& shapes);

}  // namespace tegula
