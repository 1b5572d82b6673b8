#pragma once

#include "graph/graph.h"

namespace tegula {

/// What users call an input or output: its name in the model's signature, where it has one.
inline const std::string& port_name(const Tensor& tensor) {
  return tensor.alias.empty() ? tensor.name : tensor.alias;
}

}  // namespace tegula
