#pragma once

#include "backends/opencl/choices/choice.h"
#include "backends/opencl/kernel.h"
#include "backends/opencl/units.h"

// What a unit becomes: kernels, each with its arguments.
namespace tegula::opencl {

/// Units with the same key have the same operators, types and shapes.
using Chooser = std::function<Choice(const Problem&, uint64_t key)>;

/// A node, with what its kernels depend on.
struct Site {
  const Graph& graph;
  const Node& node;
  const Limits& limits;
  std::span<const Node> followers;  ///< Those that its last kernel computes too.
  std::function<Choice(const Problem&)> choose;

  const Tensor& input(size_t i = 0) const { return graph.input(node, i); }
  const Tensor& output() const { return graph.output(node); }

  void add_input(Piece& piece, const char* name, size_t i = 0) const;
  /// A kernel whose arguments begin with `in` and `out`, which have the types `$IN` and `$OUT`.
  Kernel kernel(const char* pattern, int64_t items) const;
  /// With it, `atomic_max(fault, node + 1)` fails the run.
  void add_fault(Piece& piece) const;

  // Each refuses a device whose floats could give other bytes than the host's.
  Status needs_rounding() const;
  Status needs_float64() const;
  Status needs_scale(float scale) const;
  Status needs(Rounding rule) const;
};

/// `height` and `width` of an input map, the divisors `out_height` and `out_width`, and the
/// window's `window_height`, `stride_y`, `dilation_y`, `pad_top` and their like for the other axis.
void add_window(Piece& piece, const Window& window, const Shape& input, const Shape& output);

int64_t bytes_of(const Graph& graph, const Argument& argument);

/// The error says why the unit cannot run there. A reshape has no kernel: its output is its input.
/// A choice that would pass a limit of the device gives way to the plainest.
Result<Work> work_for(const Graph& graph, const Unit& unit, const Limits& limits,
                      const Chooser& chooser);

}  // namespace tegula::opencl
