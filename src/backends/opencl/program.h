#pragma once

#include <map>

#include "backends/opencl/work.h"

namespace tegula::opencl {

/// Some units as kernels, their launches, and the buffers that they use.
struct Program {
  struct Buffer {
    int64_t bytes = 0;
    /// Only a constant has any. Each context has its own of the rest.
    std::function<Bytes()> content;
  };
  struct Binding {
    std::optional<size_t> buffer;  ///< Without one it is a number, of `bytes` bytes.
    int64_t bytes = 0;
    int texel_bytes = 0;
    uint64_t bits = 0;
  };
  struct Launch {
    size_t kernel = 0;
    std::vector<Binding> arguments;
    Interval items;
    int64_t group_items = 0;
    int64_t node = 0;  ///< The first of its unit.
  };

  std::vector<Kernel> kernels;  ///< No two have the same text.
  std::vector<Launch> launches;
  std::vector<Buffer> buffers;
  /// The buffer of each tensor. One is reused once its tensor is dead.
  std::map<TensorId, size_t> places;
  std::optional<size_t> fault;

  int64_t bytes_of(bool constants) const;
};

/// The graph must outlive it.
Result<Program> program_for(const Graph& graph, std::span<const Unit> units, const Border& border,
                            const Limits& limits, const Chooser& chooser);

/// Of one kernel that uses no tensor. Its buffers are in the order of its arguments.
Program program_of(const Kernel& kernel);

}  // namespace tegula::opencl
