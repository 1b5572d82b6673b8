#pragma once

// An If, a Loop or a TensorIterator maps its ports to the layers of its bodies. Here each body
// becomes a graph of the kind that ONNX's If or Loop calls.

#include <pugixml.hpp>

#include "import/openvino/model.h"

namespace tegula::openvino {

/// A body as it is read. No name in it is that of a tensor around it.
struct Body {
  Subgraph graph;                      ///< With no inputs or outputs.
  std::map<int64_t, Port> parameters;  ///< By layer.
  std::map<int64_t, std::string> results;
  std::string prefix;  ///< Of its names.
};

using ReadBody = std::function<Body(pugi::xml_node)>;

/// Gives the node its bodies as attributes, if the layer has any.
void add_bodies(pugi::xml_node layer, SourceNode& node, const ReadBody& read);

}  // namespace tegula::openvino
