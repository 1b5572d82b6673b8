#pragma once

#include "backends/executable.h"
#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"

namespace tegula::reference {

void run(const Binary& op, const Graph& graph, const Node& node, const Frame& frame);
void run(const Convolution& op, const Graph& graph, const Node& node, const Frame& frame);
void run(const MatMul& op, const Graph& graph, const Node& node, const Frame& frame);
void run(const Pool& op, const Graph& graph, const Node& node, const Frame& frame);
void run(const Reduce& op, const Graph& graph, const Node& node, const Frame& frame);
void run(const StridedCopy& op, const Graph& graph, const Node& node, const Frame& frame);

/// Stores one element of the node's output.
template <typename T>
void put(const Frame& frame, const Graph& graph, const Node& node, int64_t index, T value) {
  store_element(frame.output<uint8_t>(node), graph.output(node).type, index, value);
}

/// Calls `visit(tap, pixel)` for each tap that falls inside the NHWC input, for the output at
/// `index`. Taps and pixels are numbered in row-major order.
template <typename Visit>
void for_each_tap(const Window& window, const Shape& input, const Shape& index, Visit visit) {
  for (int64_t ky = 0; ky < window.y.size; ++ky) {
    const int64_t y = window.y.position(index[1], ky);
    if (y < 0 || y >= input[1]) continue;
    for (int64_t kx = 0; kx < window.x.size; ++kx) {
      const int64_t x = window.x.position(index[2], kx);
      if (x < 0 || x >= input[2]) continue;
      visit(ky * window.x.size + kx, (index[0] * input[1] + y) * input[2] + x);
    }
  }
}

}  // namespace tegula::reference
