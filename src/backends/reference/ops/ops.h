#pragma once

#include "backends/executable.h"
#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"
#include "base/arithmetic.h"

namespace tegula::reference {

void run(const Attend& op, const Graph& graph, const Node& node, const Frame& frame);
void run(const Binary& op, const Graph& graph, const Node& node, const Frame& frame);
void run(const BlockProduct& op, const Graph& graph, const Node& node, const Frame& frame);
void run(const BlockRows& op, const Graph& graph, const Node& node, const Frame& frame);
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

/// The taps of one output that fall inside the input. The window may be far larger than that.
inline Interval taps_inside(const WindowAxis& axis, int64_t output, int64_t input_size) {
  const auto taps_before = [&](int64_t position) {
    return divide_up(std::max<int64_t>(position - axis.position(output), 0), axis.dilation);
  };
  return Interval{taps_before(0), taps_before(input_size)}.within({0, axis.size});
}

/// Calls `visit(tap, pixel)` for each tap that falls inside the NHWC input, for the output at
/// `index`. Taps and pixels are numbered in row-major order.
template <typename Visit>
void for_each_tap(const Window& window, const Shape& input, const Shape& index, Visit visit) {
  const Interval rows = taps_inside(window.y, index[1], input[1]);
  const Interval columns = taps_inside(window.x, index[2], input[2]);
  for (int64_t ky = rows.begin; ky < rows.end; ++ky) {
    const int64_t y = window.y.position(index[1], ky);
    for (int64_t kx = columns.begin; kx < columns.end; ++kx) {
      const int64_t x = window.x.position(index[2], kx);
      visit(ky * window.x.size + kx, (index[0] * input[1] + y) * input[2] + x);
    }
  }
}

}  // namespace tegula::reference
