#pragma once

#include <map>

#include "backends/backend.h"
#include "backends/ethos/compile/lowering.h"

namespace tegula::ethos {

/// A partition's stages, with tables joined to the stages before them and a layout for each tensor.
struct Network {
  const Graph& graph;
  Border border;
  std::vector<Stage>
      stages;  ///< Each writes one buffer. Their operations have their maps, with offsets in those.
  std::map<TensorId, size_t> buffers;  ///< Reshaped tensors share one.
  std::vector<int64_t> buffer_bytes;

  size_t buffer_of(const View& view) const { return buffers.at(view.tensor.value()); }
  size_t written_by(const Stage& stage) const { return buffer_of(stage.tasks.back().output); }
};

/// Each of its nodes must lower.
Result<Network> network_of(const PartitionView& view);

/// The input, and any second.
std::vector<const View*> inputs_of(const Task& task);

}  // namespace tegula::ethos
