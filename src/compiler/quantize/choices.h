#pragma once

#include "compiler/quantize/statistics.h"
#include "graph/graph.h"

namespace tegula::quantize {

enum class Clipping : uint8_t { kNone, kLeastSquares };

/// Which nodes of a float graph become int8, and with what ranges. Both are by output tensor.
struct Choices {
  std::vector<bool> is_int8;
  std::vector<Range> ranges;
};
Choices choices_for(const Graph& graph, std::span<const Statistics> statistics, Clipping clipping);

/// Whether it makes floats of int8 that the model has already.
bool dequantizes_int8(const Graph& graph, const Node& node);

/// Whether it only moves or chooses values of one input, and so keeps that input's scale.
bool keeps_scale(const Node& node);

}  // namespace tegula::quantize
