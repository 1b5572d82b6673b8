#pragma once

#include "graph/graph.h"

// An ONNX input has no scale of its own: the operators that read it have one.
namespace tegula::onnx {

/// An operator takes a tensor's integers for reals. The zero point is the source's.
struct ScaledRead {
  TensorId tensor = 0;
  float scale = 0;  ///< 0 if it has several, or one that is computed.
  int32_t zero_point = 0;
};

/// Gives each input the scale and zero point that all such reads of it, or of copies of it, share.
void set_input_scales(Graph& graph, std::span<const ScaledRead> reads);

}  // namespace tegula::onnx
