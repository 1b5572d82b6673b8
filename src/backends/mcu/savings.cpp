#include "backends/mcu/savings.h"

#include <numeric>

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
    : graph_(graph),
      tasks_(tasks),
      last_reads_(tasks.steps.buffer_bytes.size(), -1),
      alive_before_(tasks.steps.steps.size() + 2) {
  const Steps& steps = tasks.steps;
  const int64_t count = std::ssize(steps.steps);
  std::vector<int64_t> written(last_reads_.size(), -1);
  for (int64_t i = 0; i < count; ++i) {
    for (const size_t buffer : steps.steps[i].writes) written[buffer] = last_reads_[buffer] = i;
    for (const Step::Read& read : steps.steps[i].reads) last_reads_[read.buffer] = i;
  }
  for (const size_t buffer : steps.kept) last_reads_[buffer] = count;
  for (size_t buffer = 0; buffer < written.size(); ++buffer) {
    alive_before_[written[buffer] + 1] += round_up(steps.buffer_bytes[buffer], kAlignment);
    alive_before_[last_reads_[buffer] + 1] -= round_up(steps.buffer_bytes[buffer], kAlignment);
  }
  std::partial_sum(alive_before_.begin(), alive_before_.end(), alive_before_.begin());

  for (int64_t i = 0; i < count; ++i) {
    const Step& step = steps.steps[i];
    add({i, i + 1}, {step}, 0);
    if (!looks_for_savings || tasks.nodes[i] == nullptr) continue;
    add_chains_from(i);
    if (step.scratch_bytes == 0) continue;
    const Node& node = *tasks.nodes[i];
    const Lowered lean = lower(graph, node, Kernels::kLean);
    add({i, i + 1},
        {{tasks.reads_of(node.inputs, lean.leads), step.writes, lean.scratch_bytes}, true},
        (kLeanSlowdown - 1) * estimated_work(graph, node));
  }
}

void Savings::add(Interval steps, Details details, double extra_work) {
  const Step& step = details.step;
  int64_t saving = 0;
  for (const Step::Read& read : step.reads) {
    if (last_reads_[read.buffer] < steps.end)
      saving = std::max(saving, tasks_.steps.saving(step, read));
  }
  int64_t bytes = alive_before_[steps.begin] + step.scratch_bytes - saving;
  for (const size_t buffer : step.writes) bytes += tasks_.steps.buffer_bytes[buffer];
  ways_.push_back({steps, round_up(bytes, kAlignment), extra_work});
  details_.push_back(std::move(details));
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
  // Until then, something reads a map of the chain.
  int64_t last_read = 0;
  for (int64_t last = first; last < std::min(first + kLongestChain, std::ssize(steps)); ++last) {
    const Node* node = tasks_.nodes[last];
    if (node == nullptr || !runs_in_stripes(graph_, *node)) return;
    // A map that is read under another shape has other rows.
    const auto is_renamed = [&](TensorId id) {
      const std::optional<size_t> buffer = tasks_.buffers[id];
      return buffer && *buffer >= steps[first].writes[0] && tasks_.tensors[*buffer] != id;
    };
    if (std::ranges::any_of(node->inputs, is_renamed)) return;
    if (last > first && last_read <= last) {
      for (const int64_t height : kHeights) {
        const StripedChain chain = chain_of({first, last + 1}, height);
        add({first, last + 1},
            {{tasks_.reads_of(chain.inputs(), chain.leads()), steps[last].writes,
              chain.scratch_bytes()},
             false,
             height},
            chain.extra_work());
      }
    }
    if (last_reads_[steps[last].writes[0]] == last) return;
    last_read = std::max(last_read, last_reads_[steps[last].writes[0]]);
  }
}

std::vector<Action> Savings::actions_of(size_t way) const {
  const Interval steps = ways_[way].steps;
  if (is_striped(way)) return chain_of(steps, details_[way].height).actions();
  Action action = tasks_.actions[steps.begin];
  if (is_lean(way)) action.calls = lower(graph_, *tasks_.nodes[steps.begin], Kernels::kLean).calls;
  return {action};
}

}  // namespace tegula::mcu
