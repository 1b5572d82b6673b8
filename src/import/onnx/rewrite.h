#pragma once

#include "import/onnx/model.h"

namespace tegula::onnx {

struct RawTensor {
  std::string name;
  int32_t type = 0;
  Shape shape;
  Bytes bytes;
};

/// Changes to a model's main graph.
struct Changes {
  /// Each takes the place of the node with its only output. Attributes are integers or their lists.
  std::vector<SourceNode> nodes;
  std::vector<SourceNode> first_nodes;  ///< These come before all others.
  std::vector<RawTensor> constants;
};

struct RewrittenFile {
  Bytes model;
  Bytes weights;  ///< The side file that the model names.
};

/// The file that `model` was read from, with those changes, and without what they leave unused.
RewrittenFile rewrite_file(const Bytes& file, const Model& model, const Changes& changes,
                           const std::string& weights_name);

}  // namespace tegula::onnx
