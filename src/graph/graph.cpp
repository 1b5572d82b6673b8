#include "graph/graph.h"

#include <set>

#include "base/table.h"
#include "base/text.h"
#include "graph/loops.h"
#include "graph/port_name.h"

namespace tegula {

Status check_portable(const Primitive& op) {
  return std::visit(
      []<typename Op>(const Op& /*own*/) -> Status {
        if constexpr (OnlyOnHost<Op>) return fail("{}, which only the host can do", Op::kWhyOnHost);
        return {};
      },
      op);
}

std::string describe(const Layer& layer) {
  return fmt::format("layer {} ({})", quoted_name(layer.name), printable(layer.op));
}

std::optional<size_t> find_named(const Graph& graph, std::span<const TensorId> ids,
                                 std::string_view name) {
  for (const auto field : {&Tensor::alias, &Tensor::name}) {
    for (size_t i = 0; i < ids.size() && !name.empty(); ++i) {
      if (graph.tensors[ids[i]].*field == name) return i;
    }
  }
  return std::nullopt;
}

std::string quoted_names(const Graph& graph, std::span<const TensorId> ids) {
  std::vector<std::string> names;
  for (const TensorId id : ids) names.push_back(quoted_name(port_name(graph.tensors[id])));
  return join(names, ", ");
}

void name_states(Graph& graph) {
  std::set<std::string> taken;
  for (State& state : graph.states) {
    state.name = graph.tensors[state.current].name;
    while (!taken.insert(state.name).second) state.name += fmt::format("#{}", taken.size());
  }
}

std::vector<int64_t> uses_by_tensor(const Graph& graph) {
  std::vector<int64_t> uses(graph.tensors.size());
  for (const TensorId id : graph.outputs) ++uses[id];
  for (const State& state : graph.states) ++uses[state.next];
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.inputs) ++uses[id];
  }
  return uses;
}

std::vector<int64_t> nodes_by_layer(const Graph& graph) {
  std::vector<int64_t> counts(graph.layers.size());
  for (const Node& node : graph.nodes) ++counts[node.layer];
  return counts;
}

std::vector<bool> layers_with_nodes(const Graph& graph) {
  const std::vector<int64_t> counts = nodes_by_layer(graph);
  return {counts.begin(), counts.end()};
}

std::vector<uint64_t> macs_by_layer(const Graph& graph) {
  std::vector<uint64_t> macs(graph.layers.size());
  uint64_t rounds = 1;
  for (const Node& node : graph.nodes) {
    if (const auto* loop = std::get_if<LoopBegin>(&node.op)) rounds *= loop->rounds;
    if (const auto* loop = std::get_if<LoopEnd>(&node.op)) rounds /= loop->rounds;
    if (const auto* program = std::get_if<EthosProgram>(&node.op))
      macs[node.layer] += rounds * program->macs;
    if (std::holds_alternative<BlockProduct>(node.op))
      macs[node.layer] += rounds * graph.output(node).elements() * graph.input(node).channels();
    const bool is_convolution = std::holds_alternative<Convolution>(node.op);
    if (!is_convolution && !std::holds_alternative<MatMul>(node.op)) continue;
    macs[node.layer] += rounds * graph.output(node).elements() *
                        element_count(graph.input(node, 1).shape, is_convolution ? 1 : 2);
  }
  return macs;
}

std::vector<int64_t> last_uses(const Graph& graph) {
  std::vector<int64_t> last(graph.tensors.size(), -1);
  for (int64_t index = 0; index < std::ssize(graph.nodes); ++index) {
    for (const TensorId id : graph.nodes[index].inputs) last[id] = index;
  }
  keep_through_loops(graph, last);
  for (const TensorId id : graph.outputs) last[id] = std::ssize(graph.nodes);
  for (const State& state : graph.states) last[state.next] = std::ssize(graph.nodes);
  return last;
}

}  // namespace tegula
