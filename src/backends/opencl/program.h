#pragma once

#include <map>

#include "backends/opencl/work.h"

namespace tegula::opencl {

/// A run of nodes as one source, its launches, and the buffers that they use.
struct Program {
  struct Buffer {
    int64_t bytes = 0;
    std::function<Bytes()>
        content;  ///< Only a constant has any. Each context has its own of the rest.
  };
  struct BufferIndex {
    size_t index = 0;
  };
  struct Launch {
    std::string kernel;
    std::vector<std::variant<BufferIndex, int32_t>> arguments;
    int64_t items = 0;
    int64_t node = 0;  ///< Counted from the run's first.
  };

  std::string source;
  std::vector<Launch> launches;
  std::vector<Buffer> buffers;
  std::map<TensorId, size_t>
      places;  ///< The buffer of each tensor. One is reused once its tensor is dead.
  std::optional<size_t> fault;
};

Result<Program> program_for(const Graph& graph, Interval nodes, const Border& border,
                            const Limits& limits);

}  // namespace tegula::opencl
