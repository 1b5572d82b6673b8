#pragma once

#include <functional>

#include "backends/opencl/opencl.h"
#include "backends/opencl/text.h"

// What a node becomes: kernels, each with its source and its arguments.
namespace tegula::opencl {

/// A constant in the form that a kernel reads. It is made only if the model is loaded.
struct Packed {
  int64_t bytes = 0;
  std::function<Bytes()> make;
  /// With a source, all that have the same one and the same layout are one buffer.
  const void* source = nullptr;
  Shape layout;
};

/// Memory that lasts for the kernels of one node.
struct Scratch {
  int64_t bytes = 0;
};

/// A word in which a kernel leaves its node's index, plus 1, at an index that is out of range
/// or an integer divisor of 0.
struct Fault {};

struct Argument {
  std::string declaration;
  std::variant<TensorId, Packed, Scratch, Fault, int32_t> value;
};

/// Its body runs once for each `id` below `items`.
struct Kernel {
  std::vector<Argument> arguments;
  std::string body;
  int64_t items = 0;
};

using Work = std::vector<Kernel>;

struct Site {
  const Graph& graph;
  const Node& node;
  const Limits& limits;

  const Tensor& input(size_t i = 0) const { return graph.input(node, i); }
  const Tensor& output() const { return graph.output(node); }

  Argument reads(std::string_view name, size_t i = 0) const;
  Argument writes(std::string_view name = "out", size_t i = 0) const;
  /// With these, `atomic_max(fault, node + 1)` fails the run.
  std::vector<Argument> fault_arguments() const;

  /// The widest vector that `TG_DIVIDE` and `TG_ROOT` take. Both are correctly rounded.
  int dividing_lanes() const { return limits.divides_exactly ? limits.lanes : 1; }

  // Each refuses a device whose floats could give other bytes than the host's.
  Status needs_rounding() const;
  Status needs_float64() const;
  Status needs_scale(float scale) const;
  Status needs(Rounding rule) const;
};

Argument constant(std::string_view name, std::string_view type, Packed packed);

template <typename T>
Argument table(std::string_view name, std::string_view type, std::vector<T> values) {
  Bytes bytes(std::move(values));
  return constant(name, type, {std::ssize(bytes), [bytes] { return bytes; }});
}

/// The error says why the node cannot run there. A reshape has no kernel: its output is its input.
Result<Work> work_for(const Site& site);

}  // namespace tegula::opencl
