#pragma once

#include "base/json.h"
#include "base/table.h"
#include "graph/layer_shapes.h"

// What every table of layers says of one besides its name. `Named` is a layer or a profile's row.
namespace tegula::report {

/// For the column "shapes". Of many inputs, such as a concatenation's, the last are shown.
inline std::string shortened_shapes(const LayerShapes& shapes) {
  return shortened(to_string(shapes));
}

/// For the column "source".
template <typename Named>
const std::string& source_of(const Named& layer) {
  return layer.module.empty() ? layer.node : layer.module;
}

template <typename Named>
void add_shapes_and_source(Json& row, const Named& layer, const LayerShapes& shapes) {
  for (const auto* side : {&shapes.inputs, &shapes.outputs}) {
    Json& list = row[side == &shapes.inputs ? "input_shapes" : "output_shapes"] = Json::array();
    for (const Shape& shape : *side) list.push_back(shape);
  }
  if (!layer.node.empty()) row["node"] = layer.node;
  if (!layer.module.empty()) row["module"] = layer.module;
}

}  // namespace tegula::report
