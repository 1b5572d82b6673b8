#pragma once

#include "import/onnx/model.h"

namespace tegula::onnx {

/// Cuts each of those outputs that is [batch, length, size] to its last position, before the
/// product that makes it.
void keep_last_position(Subgraph& graph, const std::vector<std::string>& outputs);

}  // namespace tegula::onnx
