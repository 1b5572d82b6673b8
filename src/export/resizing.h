#pragma once

#include "graph/graph.h"
#include "import/tflite/sampling.h"

// A graph's resize lists its samples, and a file's names a rule for them.
namespace tegula::exporting {

/// The nearest of the three rules that TFLite and ONNX share, with TFLite's samples for it.
struct UsualResize {
  UsualResize(const Resize& op, const Shape& input, Resize::Arithmetic arithmetic);

  tflite::Mapping rows;
  Resize resize;
  double distance = INFINITY;  ///< The most that a sample moves, in pixels of the input.
};

/// One of the two neighbours of each sample along axis 1 or 2, for a resize that has no such rule.
struct Neighbours {
  Neighbours(const Resize& op, int64_t axis, bool is_second);

  Shape places;
  Tensor weights;  ///< They broadcast to an NHWC map.
};

}  // namespace tegula::exporting
