#pragma once

#include "backends/mcu/call.h"
#include "package/package.h"

namespace tegula::mcu {

/// Of the arena and of everything in it.
inline constexpr int64_t kAlignment = 8;

/// A node's calls, or a whole partition on the NPU.
struct Action {
  std::optional<LayerId> layer;  ///< A partition's first. None for the copy of an output.
  std::vector<Call> calls;
  int64_t scratch_offset = 0;
  const Partition* npu = nullptr;
  Border border;  ///< Of the partition.
};

/// All that a processor with one arena does to run a model.
struct Program {
  std::vector<Action> actions;  ///< In the order in which they run.
  std::vector<Call> resets;     ///< They give the states their first values.
  std::vector<Call> commits;    ///< They end a run by giving the states their next values.

  /// By the tensors of the calls, which are the graph's and then some copies. Constants, and what
  /// stays inside the NPU, have none.
  std::vector<std::optional<int64_t>> offsets;
  std::vector<TensorId> outputs;  ///< The graph's, or copies of those that lie elsewhere.
  int64_t state_bytes = 0;        ///< At the arena's start.
  int64_t arena_bytes = 0;
  int64_t lean_nodes = 0;  ///< How many gave up their scratch to meet the limit.
};

/// Whatever is not on the NPU gets the microcontroller's kernels. Past the limit, the error names
/// the peak and the shortfall. The group must outlive the result.
Result<Program> plan_program(const ShapeGroup& group,
                             std::optional<int64_t> arena_limit = std::nullopt);

}  // namespace tegula::mcu
