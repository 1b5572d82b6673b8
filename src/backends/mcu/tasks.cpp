#include "backends/mcu/tasks.h"

#include <map>

namespace tegula::mcu {

Tasks::Tasks(const ShapeGroup& group, Program& program)
    : buffers(program.graph.tensors.size()), graph_(program.graph) {
  program.addresses.resize(buffers.size());
  for (const State& state : graph_.states) {
    const int64_t bytes = std::ssize(state.initial);
    program.addresses[state.current] = {program.state_bytes};
    program.state_bytes += round_up(bytes, kAlignment);
    program.resets.push_back(copy_call(constant(state.initial), variable(state.current), bytes));
    program.commits.push_back(copy_call(variable(state.next), variable(state.current), bytes));
  }
  for (const TensorId id : graph_.inputs) add_buffer(id, id);
  const std::vector<int64_t> last = last_uses(graph_);
  for (const Partition& partition : group.partitions) {
    if (partition.backend->as_npu() != nullptr) {
      add_partition(partition, border_of(graph_, partition.nodes, last));
      continue;
    }
    for (int64_t i = partition.nodes.begin; i < partition.nodes.end; ++i)
      add_node(graph_.nodes[i], program);
  }
  for (const TensorId id : graph_.outputs) program.outputs.push_back(add_output(id));
  for (const State& state : graph_.states) steps.kept.push_back(*buffers[state.next]);
}

// A buffer that is read twice may be overlapped only as far as both reads allow.
std::vector<Step::Read> Tasks::reads_of(std::span<const TensorId> ids,
                                        std::span<const std::optional<int64_t>> leads) const {
  std::vector<Step::Read> reads;
  std::map<size_t, size_t> positions;  // By buffer.
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!buffers[ids[i]]) continue;
    const Step::Read read{*buffers[ids[i]], i < leads.size() ? leads[i] : std::nullopt};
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

size_t Tasks::add_buffer(TensorId id, TensorId like) {
  steps.buffer_bytes.push_back(graph_.tensors[like].bytes());
  tensors.push_back(like);
  return *(buffers[id] = tensors.size() - 1);
}

void Tasks::add_step(Step step, Action action, const Node* node) {
  steps.steps.push_back(std::move(step));
  actions.push_back(std::move(action));
  nodes.push_back(node);
}

void Tasks::add_node(const Node& node, Program& program) {
  // A state keeps its value for the whole run, so it can be read in place under any shape.
  if (std::holds_alternative<Reshape>(node.op) && program.addresses[node.inputs[0]] &&
      std::ranges::count(graph_.states, node.outputs[0], &State::next) == 0) {
    program.addresses[node.outputs[0]] = program.addresses[node.inputs[0]];
    return;
  }
  if (std::holds_alternative<Reshape>(node.op) && buffers[node.inputs[0]]) {
    const size_t buffer = *(buffers[node.outputs[0]] = buffers[node.inputs[0]]);
    // A hook sees it as soon as its bytes are there.
    for (size_t i = steps.steps.size(); i-- > 0;) {
      if (std::ranges::count(steps.steps[i].writes, buffer) == 0) continue;
      actions[i].shown.push_back(
          {node.outputs[0], {0, steps.buffer_bytes[buffer]}, variable(node.outputs[0])});
      break;
    }
    return;
  }
  Lowered lowered = lower(graph_, node);
  Step step{reads_of(node.inputs, lowered.leads), {}, lowered.scratch_bytes};
  Action action{node.layer, std::move(lowered.calls)};
  for (const TensorId id : node.outputs) {
    step.writes.push_back(add_buffer(id, id));
    action.shown.push_back({id, {0, graph_.tensors[id].bytes()}, variable(id)});
  }
  add_step(std::move(step), std::move(action), &node);
}

// The inputs are on the device before any output comes back.
void Tasks::add_partition(const Partition& partition, Border border) {
  const std::vector<std::optional<int64_t>> leads(border.inputs.size(), 0);
  Step step{reads_of(border.inputs, leads)};
  Action action{.npu = &partition};
  for (const TensorId id : border.outputs) {
    step.writes.push_back(add_buffer(id, id));
    action.shown.push_back({id, {0, graph_.tensors[id].bytes()}, variable(id)});
  }
  if (!partition.nodes.empty()) action.layer = graph_.nodes[partition.nodes.begin].layer;
  action.border = std::move(border);
  add_step(std::move(step), std::move(action));
}

// A constant is not in the arena, and a state changes when the run ends.
TensorId Tasks::add_output(TensorId id) {
  TensorId held = id;
  if (!buffers[id]) {
    held = static_cast<TensorId>(buffers.size());
    buffers.emplace_back();
    add_step({{}, {add_buffer(held, id)}},
             {std::nullopt,
              {copy_call(argument_for(graph_, id), variable(held), graph_.tensors[id].bytes())}});
  }
  steps.kept.push_back(*buffers[held]);
  return held;
}

}  // namespace tegula::mcu
