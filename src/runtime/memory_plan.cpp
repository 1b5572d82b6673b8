#include "runtime/memory_plan.h"

#include <numeric>

#include "graph/loops.h"
#include "plan/arena.h"

namespace tegula {
namespace {

// The tensors that share some bytes, since the host's reshapes only rename them.
struct Storage {
  std::vector<TensorId> tensors;
  bool is_in_arena = true;
  bool host_touches = false;
  std::optional<Interval> lifetime;
};

class Planner {
 public:
  Planner(const Graph& graph, std::span<const PartitionView> partitions)
      : graph_(graph), last_(last_uses(graph_)), root_(last_.size()), storage_(last_.size()) {
    std::iota(root_.begin(), root_.end(), 0);
    for (TensorId id = 0; id < last_.size(); ++id) {
      storage_[id].is_in_arena = !graph_.tensors[id].is_constant();
    }
    for (const State& state : graph_.states) storage_[state.current].is_in_arena = false;
    // Each round writes to a loop's outputs.
    for (const Interval loop : loops_of(graph_)) {
      for (const TensorId id : graph_.nodes[loop.end - 1].outputs) keep_alive(id, loop);
    }
    for (const PartitionView& partition : partitions) add(partition);
    for (TensorId id = 0; id < last_.size(); ++id) of(id).tensors.push_back(id);
    for (const State& state : graph_.states) of(state.next).host_touches = true;
  }

  MemoryPlan build() && {
    MemoryPlan plan{.offsets = std::vector<std::optional<int64_t>>(last_.size())};
    for (const TensorId id : graph_.inputs) plan.inputs.push_back(take_for_port(id));
    for (const TensorId id : graph_.outputs) plan.outputs.push_back(take_for_port(id));
    for (const State& state : graph_.states) plan.next_states.push_back(take_for_port(state.next));
    for (auto* ports : {&plan.inputs, &plan.outputs}) {
      for (PortPlan& port : *ports) {
        port.is_npu_only = !port.tensors.empty() && of(port.tensors[0]).lifetime &&
                           !of(port.tensors[0]).host_touches;
      }
    }
    std::erase_if(storage_, [](const Storage& s) { return !s.is_in_arena || !s.lifetime; });
    std::vector<Allocation> allocations;
    for (const Storage& storage : storage_) {
      allocations.push_back({graph_.tensors[storage.tensors[0]].bytes(), *storage.lifetime});
    }
    const ArenaPlan arena = plan_arena(allocations, ZeroedBytes::kAlignment);
    for (size_t i = 0; i < storage_.size(); ++i) {
      for (const TensorId id : storage_[i].tensors) plan.offsets[id] = arena.offsets[i];
    }
    plan.arena_bytes = arena.bytes;
    return plan;
  }

 private:
  Storage& of(TensorId id) { return storage_[root_[id]]; }

  void keep_alive(TensorId id, Interval steps) {
    std::optional<Interval>& lifetime = of(id).lifetime;
    if (!lifetime) lifetime = steps;
    lifetime->end = std::max({lifetime->end, steps.end, last_[id] + 1});
  }

  void touch_on_host(TensorId id, Interval nodes) {
    keep_alive(id, nodes);
    of(id).host_touches = true;
  }

  void add(const PartitionView& view) {
    const Backend& backend = *view.partition.backend;
    if (backend.traits().has_own_memory) {
      const Border border = view.border();
      for (const auto* side : {&border.inputs, &border.outputs}) {
        for (const TensorId id : *side) {
          keep_alive(id, view.nodes());
          // Only an NPU can reach a tensor that lies in its device's buffers.
          if (backend.as_npu() == nullptr) of(id).host_touches = true;
        }
      }
      return;
    }
    auto composite = view.composites.begin();
    for (int64_t i = view.nodes().begin; i < view.nodes().end; ++i) {
      if (composite == view.composites.end() || (*composite)->nodes.begin != i) {
        add_node(i);
        continue;
      }
      const Composite& whole = **composite++;
      for (const TensorId id : whole.inputs) touch_on_host(id, whole.nodes);
      touch_on_host(whole.output, whole.nodes);
      i = whole.nodes.end - 1;
    }
    for (const Lifetime& lifetime : backend.extended_lifetimes(view))
      keep_alive(lifetime.tensor, lifetime.nodes);
  }

  void add_node(int64_t index) {
    const Node& node = graph_.nodes[index];
    // A current state gets no alias, since another state's next value could be one.
    if (std::holds_alternative<Reshape>(node.op) && of(node.inputs[0]).is_in_arena) {
      root_[node.outputs[0]] = root_[node.inputs[0]];
    }
    if (std::holds_alternative<StoreKeys>(node.op) && node.inputs.size() > 2)
      root_[node.outputs[0]] = root_[node.inputs[2]];
    for (const auto* side : {&node.inputs, &node.outputs}) {
      for (const TensorId id : *side) touch_on_host(id, {index, index + 1});
    }
  }

  PortPlan take_for_port(TensorId id) {
    if (std::exchange(of(id).is_in_arena, false)) return {of(id).tensors};
    of(id).host_touches = true;
    return {};
  }

  const Graph& graph_;
  std::vector<int64_t> last_;
  std::vector<TensorId> root_;
  std::vector<Storage> storage_;  // By root.
};

}  // namespace

MemoryPlan plan_memory(const Graph& graph, std::span<const PartitionView> partitions) {
  return Planner(graph, partitions).build();
}

}  // namespace tegula
