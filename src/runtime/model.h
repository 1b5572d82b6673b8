#pragma once

#include "backends/backend.h"
#include "runtime/device.h"
#include "runtime/memory_plan.h"

namespace tegula {

enum class PortKind : uint8_t { kInput, kOutput };

inline std::string_view name_of(PortKind kind) {
  return kind == PortKind::kInput ? "input" : "output";
}

inline const std::vector<TensorId>& ports_of(const Graph& graph, PortKind kind) {
  return kind == PortKind::kInput ? graph.inputs : graph.outputs;
}

/// A negative index counts from the end.
Result<size_t> checked_port(const Graph& graph, PortKind kind, int64_t index);
Result<size_t> port_named(const Graph& graph, PortKind kind, std::string_view name);

/// A package, loaded: weights packed or uploaded, and memory planned. It never changes, so any
/// number of contexts on any threads may share it.
class Model {
 public:
  struct Group {
    MemoryPlan plan;
    std::vector<uint8_t*> constants;  ///< By tensor, for those that kernels find in the frame.
    std::vector<std::unique_ptr<Executable>> executables;  ///< By partition.
  };

  /// Maxima over the shape groups, of what each context needs.
  struct Needs {
    int64_t arena_bytes = 0;
    int64_t scratch_bytes_per_worker = 0;
    int64_t device_scratch_bytes = 0;
    int64_t partition_state_bytes = 0;
  };

  /// With no index, the package's target chooses the device.
  static Result<std::shared_ptr<const Model>> load(Package package,
                                                   std::optional<int> device = std::nullopt);

  /// A model that knows its sizes, but has packed and uploaded nothing and cannot run.
  static Result<std::shared_ptr<const Model>> outline(Package package);

  Model(Package package, WeightStore::Mode mode) : package_(std::move(package)), store_(mode) {}

  const Package& package() const { return package_; }
  const Graph& graph(size_t group = 0) const { return package_.groups[group].graph; }
  const Group& group(size_t index) const { return groups_[index]; }
  size_t group_count() const { return groups_.size(); }
  Device& device() const { return *device_; }
  const Needs& needs() const { return needs_; }
  const Footprint& footprint() const { return footprint_; }

  /// The device's, or on the host the one that the package names.
  Result<NpuTarget> target() const;

  Result<size_t> checked_group(int64_t index) const;

  const Tensor& tensor(PortKind kind, size_t index, size_t group = 0) const {
    return graph(group).tensors[ports_of(graph(group), kind)[index]];
  }

 private:
  Status prepare();
  Result<Loader*> loader_for(const Backend* backend);

  Package package_;
  WeightStore store_;
  Device* device_ = nullptr;  // Null in an outline.
  std::map<const Backend*, std::unique_ptr<Loader>> loaders_;
  std::vector<Group> groups_;
  Needs needs_;
  Footprint footprint_;
  HostCharge charge_;
};

}  // namespace tegula
