#include "backends/mcu/savings.h"

namespace tegula::mcu {
namespace {

// Longer chains have line buffers that take more than they save.
constexpr int64_t kLongestChain = 24;
// Taller stripes move fewer rows and fill their tiles better, and take more room.
constexpr std::array<int64_t, 3> kHeights = {1, 2, 4};
// The kernel with no scratch is about this many times slower.
constexpr double kLeanSlowdown = 8;

}  // namespace

Savings::Savings(const Graph& graph, const Tasks& tasks, bool looks_for_savings)
    : WayTable(tasks.steps, kAlignment), graph_(graph), tasks_(tasks) {
  for (int64_t i = 0; i < std::ssize(tasks.steps.steps); ++i) {
    const Step& step = tasks.steps.steps[i];
    add({i, i + 1}, step, 0);
    details_.emplace_back();
    if (!looks_for_savings || tasks.nodes[i] == nullptr) continue;
    add_chains_from(i);
    if (step.scratch_bytes == 0) continue;
    const Node& node = *tasks.nodes[i];
    const Lowered lean = lower(graph, node, Kernels::kLean);
    add({i, i + 1}, {tasks.reads_of(node.inputs, lean.leads), step.writes, lean.scratch_bytes},
        (kLeanSlowdown - 1) * estimated_work(graph, node));
    details_.push_back({.is_lean = true});
  }
}

StripedChain Savings::chain_of(Interval steps, int64_t height) const {
  int64_t scratch_bytes = 0;
  for (int64_t i = steps.begin; i < steps.end; ++i)
    scratch_bytes = std::max(scratch_bytes, tasks_.steps.steps[i].scratch_bytes);
  return {graph_,
          {tasks_.nodes.begin() + steps.begin, tasks_.nodes.begin() + steps.end},
          height,
          scratch_bytes};
}

void Savings::add_chains_from(int64_t first) {
  const std::vector<Step>& steps = tasks_.steps.steps;
  // A map that is read under another shape has other rows.
  const auto is_renamed = [&](TensorId id) {
    const std::optional<size_t> buffer = tasks_.buffers[id];
    return buffer && *buffer >= steps[first].writes[0] && tasks_.tensors[*buffer] != id;
  };
  const auto may_join = [&](int64_t step) {
    const Node* node = tasks_.nodes[step];
    return node != nullptr && runs_in_stripes(graph_, *node) &&
           std::ranges::none_of(node->inputs, is_renamed);
  };
  for (const Interval own : chains_from(first, kLongestChain, may_join)) {
    if (own.size() == 1) continue;
    for (const int64_t height : kHeights) {
      const StripedChain chain = chain_of(own, height);
      add(own,
          {tasks_.reads_of(chain.inputs(), chain.leads()), steps[own.end - 1].writes,
           chain.scratch_bytes()},
          chain.extra_work());
      details_.push_back({.height = height});
    }
  }
}

std::vector<Action> Savings::actions_of(size_t way) const {
  const Interval steps = ways()[way].steps;
  if (is_striped(way)) return chain_of(steps, details_[way].height).actions();
  Action action = tasks_.actions[steps.begin];
  if (is_lean(way)) action.calls = lower(graph_, *tasks_.nodes[steps.begin], Kernels::kLean).calls;
  return {action};
}

}  // namespace tegula::mcu
