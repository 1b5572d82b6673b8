#include "backends/mcu/program.h"

#include <algorithm>
#include <map>

#include "backends/backend.h"
#include "backends/mcu/mcu.h"
#include "base/text.h"
#include "plan/step_plan.h"

namespace tegula::mcu {
namespace {

constexpr int64_t kLargestArena = INT32_MAX;
constexpr size_t kMostTensorsListed = 6;

class Planner {
 public:
  explicit Planner(const ShapeGroup& group) : graph_(group.graph), buffers_(graph_.tensors.size()) {
    program_.offsets.resize(buffers_.size());
    for (const State& state : graph_.states) add_state(state);
    for (const TensorId id : graph_.inputs) add_buffer(id, graph_.tensors[id]);
    const std::vector<int64_t> last = last_uses(graph_);
    for (const Partition& partition : group.partitions) {
      if (partition.backend->as_npu() != nullptr) {
        add_partition(partition, border_of(graph_, partition.nodes, last));
        continue;
      }
      for (int64_t i = partition.nodes.begin; i < partition.nodes.end; ++i) {
        add_node(graph_.nodes[i]);
      }
    }
    for (const TensorId id : graph_.outputs) add_output(id);
    for (const State& state : graph_.states) steps_.kept.push_back(*buffers_[state.next]);
  }

  Result<Program> build(int64_t limit) && {
    const int64_t room = limit - program_.state_bytes;
    StepPlan plan = plan_steps(steps_, kAlignment);
    // First the steps that cannot fit as they are, and then any that may be in the way.
    for (const int64_t threshold : {room, room * 3 / 4, int64_t{0}}) {
      if (plan.bytes <= room || !make_lean(plan, threshold)) continue;
      plan = plan_steps(steps_, kAlignment);
    }
    program_.arena_bytes = program_.state_bytes + plan.bytes;
    if (plan.bytes > room) return fail(Cause::kOutOfMemory, "{}", explain(plan, limit));

    program_.offsets.resize(buffers_.size());
    for (size_t id = 0; id < buffers_.size(); ++id) {
      if (buffers_[id]) program_.offsets[id] = program_.state_bytes + plan.offsets[*buffers_[id]];
    }
    for (const size_t step : plan.order) {
      program_.actions.push_back(std::move(actions_[step]));
      program_.actions.back().scratch_offset = program_.state_bytes + plan.scratch_offsets[step];
    }
    return std::move(program_);
  }

 private:
  size_t add_buffer(TensorId id, const Tensor& tensor) {
    steps_.buffer_bytes.push_back(tensor.bytes());
    tensors_.push_back(&tensor);
    return *(buffers_[id] = tensors_.size() - 1);
  }

  void add_step(Step step, Action action, const Node* node = nullptr) {
    steps_.steps.push_back(std::move(step));
    actions_.push_back(std::move(action));
    nodes_.push_back(node);
  }

  void add_state(const State& state) {
    const int64_t bytes = std::ssize(state.initial);
    program_.offsets[state.current] = program_.state_bytes;
    program_.state_bytes += round_up(bytes, kAlignment);
    program_.resets.push_back(copy_call(constant(state.initial), variable(state.current), bytes));
    program_.commits.push_back(copy_call(variable(state.next), variable(state.current), bytes));
  }

  // A buffer that is read twice may be overlapped only as far as both reads allow.
  std::vector<Step::Read> reads_of(std::span<const TensorId> ids,
                                   std::span<const std::optional<int64_t>> leads) const {
    std::vector<Step::Read> reads;
    std::map<size_t, size_t> positions;  // By buffer.
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!buffers_[ids[i]]) continue;
      const Step::Read read{*buffers_[ids[i]], i < leads.size() ? leads[i] : std::nullopt};
      const auto [position, is_new] = positions.try_emplace(read.buffer, reads.size());
      if (is_new) {
        reads.push_back(read);
      } else {
        std::optional<int64_t>& lead = reads[position->second].lead;
        lead = lead && read.lead ? std::max(lead, read.lead) : std::nullopt;
      }
    }
    return reads;
  }

  void add_node(const Node& node) {
    if (std::holds_alternative<Reshape>(node.op) && buffers_[node.inputs[0]]) {
      buffers_[node.outputs[0]] = buffers_[node.inputs[0]];
      return;
    }
    Lowered lowered = lower(graph_, node);
    Step step{reads_of(node.inputs, lowered.leads), {}, lowered.scratch_bytes};
    for (const TensorId id : node.outputs)
      step.writes.push_back(add_buffer(id, graph_.tensors[id]));
    add_step(std::move(step), {node.layer, std::move(lowered.calls)}, &node);
  }

  // The inputs are on the device before any output comes back.
  void add_partition(const Partition& partition, Border border) {
    const std::vector<std::optional<int64_t>> leads(border.inputs.size(), 0);
    Step step{reads_of(border.inputs, leads)};
    for (const TensorId id : border.outputs) {
      step.writes.push_back(add_buffer(id, graph_.tensors[id]));
    }
    std::optional<LayerId> layer;
    if (!partition.nodes.empty()) layer = graph_.nodes[partition.nodes.begin].layer;
    add_step(std::move(step), {layer, {}, 0, &partition, std::move(border)});
  }

  // A constant is not in the arena, and a state changes when the run ends.
  void add_output(TensorId id) {
    if (!buffers_[id]) {
      const Tensor& tensor = graph_.tensors[id];
      const Argument from = argument_for(graph_, id);
      id = static_cast<TensorId>(buffers_.size());
      buffers_.emplace_back();
      add_step({{}, {add_buffer(id, tensor)}},
               {std::nullopt, {copy_call(from, variable(id), tensor.bytes())}});
    }
    program_.outputs.push_back(id);
    steps_.kept.push_back(*buffers_[id]);
  }

  // Gives whether that changed any step.
  bool make_lean(const StepPlan& plan, int64_t threshold) {
    const int64_t before = program_.lean_nodes;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      Step& step = steps_.steps[i];
      if (step.scratch_bytes == 0 || plan.needs[i] <= threshold) continue;
      Lowered lean = lower(graph_, *nodes_[i], Kernels::kLean);
      if (lean.scratch_bytes == step.scratch_bytes) continue;
      step.reads = reads_of(nodes_[i]->inputs, lean.leads);
      step.scratch_bytes = lean.scratch_bytes;
      actions_[i].calls = std::move(lean.calls);
      ++program_.lean_nodes;
    }
    return program_.lean_nodes > before;
  }

  std::string explain(StepPlan plan, int64_t limit) const {
    std::ranges::stable_sort(plan.peak_buffers, std::greater(),
                             [&](size_t buffer) { return steps_.buffer_bytes[buffer]; });
    std::vector<std::string> alive;
    for (const size_t buffer : plan.peak_buffers) {
      if (alive.size() == kMostTensorsListed) {
        alive.push_back(fmt::format("{} more", plan.peak_buffers.size() - alive.size()));
        break;
      }
      alive.push_back(fmt::format("'{}' ({} bytes)", printable(tensors_[buffer]->name),
                                  with_commas(steps_.buffer_bytes[buffer])));
    }
    if (program_.state_bytes > 0) {
      alive.push_back(fmt::format("the state ({} bytes)", with_commas(program_.state_bytes)));
    }
    const std::optional<LayerId> layer =
        plan.peak_step ? actions_[*plan.peak_step].layer : std::nullopt;
    return fmt::format(
        "the arena needs {} bytes, which is {} over the limit of {}; the peak is at {}, with {} "
        "alive; raise the limit, or give the model a smaller input",
        program_.arena_bytes, program_.arena_bytes - limit, limit,
        layer ? describe(graph_.layers[*layer]) : "the inputs and outputs", join(alive, ", "));
  }

  const Graph& graph_;
  Program program_;
  Steps steps_;
  std::vector<std::optional<size_t>> buffers_;  // By tensor.
  std::vector<const Tensor*> tensors_;          // By buffer.
  std::vector<Action> actions_;                 // By step.
  std::vector<const Node*> nodes_;              // By step; null unless it is one node.
};

}  // namespace

Result<Program> plan_program(const ShapeGroup& group, std::optional<int64_t> arena_limit) {
  const Graph& graph = group.graph;
  for (const Partition& partition : group.partitions) {
    if (partition.backend->as_npu() != nullptr) continue;
    for (int64_t i = partition.nodes.begin; i < partition.nodes.end; ++i) {
      TG_TRY(about(describe(graph.layers[graph.nodes[i].layer]), check(graph, graph.nodes[i])));
    }
  }
  return Planner(group).build(std::min(arena_limit.value_or(kLargestArena), kLargestArena));
}

}  // namespace tegula::mcu
