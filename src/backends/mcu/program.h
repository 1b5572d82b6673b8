#pragma once

#include "backends/backend_compiler.h"
#include "backends/mcu/call.h"
#include "backends/mcu/dead_channels.h"

namespace tegula::mcu {

/// Of the arena and of everything in it.
inline constexpr int64_t kAlignment = 8;

/// Where something lies.
struct Address {
  int64_t offset = 0;
  bool is_fast = false;  ///< In the second arena.
};

/// Some bytes of a layer's output, which a hook is shown.
struct Shown {
  TensorId tensor = 0;
  Interval bytes;
  Argument place;
};

/// A node's calls, or those for some of its rows, or a whole partition on the NPU.
struct Action {
  std::optional<LayerId> layer;  ///< A partition's first. None for the copy of an output.
  std::vector<Call> calls;
  std::vector<Shown> shown;
  Address scratch;
  const Partition* npu = nullptr;
  Border border;  ///< Of the partition.
};

/// All that a processor does to run a model.
struct Program {
  Graph graph;  ///< The group's, less its dead channels.
  KeptChannels kept_channels;
  std::vector<Action> actions;  ///< In the order in which they run.
  std::vector<Call> resets;     ///< They give the states their first values.
  std::vector<Call> commits;    ///< They end a run by giving the states their next values.

  /// By the tensors of the calls, which are the graph's and then some copies. Constants, and what
  /// stays inside the NPU or a line buffer, have none.
  std::vector<std::optional<Address>> addresses;
  std::vector<TensorId> outputs;  ///< The graph's, or copies of those that lie elsewhere.
  int64_t state_bytes = 0;        ///< At the arena's start.
  int64_t arena_bytes = 0;
  int64_t fast_bytes = 0;
  int64_t striped_layers = 0;
  int64_t lean_nodes = 0;  ///< How many gave up their scratch to meet the limit.

  /// Of an argument that is no constant.
  Address address_of(const Argument& argument, Address scratch) const;
};

struct PlanOptions {
  std::optional<int64_t> arena_limit;
  std::optional<int64_t> fast_ram;
  bool keeps_channels = false;
};

/// The fastest plan that it finds within the limit. Whatever is not on the NPU gets the
/// microcontroller's kernels. If none fits, the error names the peak and the shortfall. The group
/// must outlive the result.
Result<Program> plan_program(const ShapeGroup& group, const PlanOptions& options = {});

/// Nothing if there is no plan.
std::vector<ArenaTrade> arena_trades(const ShapeGroup& group);

}  // namespace tegula::mcu
