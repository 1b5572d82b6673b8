#include "compiler/partition.h"

#include <algorithm>

#include "base/text.h"

namespace tegula {
namespace {

constexpr size_t kMostLayersListed = 20;

struct Placement {
  LayerId layer;
  Interval nodes;
  size_t choice = 0;  // Into the list of backends; its size where none runs the layer.
  std::vector<std::string> refusals;
};

void choose(Placement& placement, const Graph& graph, std::span<const Backend> backends,
            const SupportCheck& check) {
  for (; placement.choice < backends.size(); ++placement.choice) {
    const Backend backend = backends[placement.choice];
    Status status;
    for (int64_t i = placement.nodes.begin; status && i < placement.nodes.end; ++i) {
      status = check(backend, graph.nodes[i]);
    }
    if (status) return;
    placement.refusals.push_back(fmt::format("{}: {}", name_of(backend), status.error().message));
  }
}

// Starting the NPU for nothing but reshapes would only copy their bytes there and back.
void keep_lone_reshapes_on_host(std::vector<Placement>& placements, const Graph& graph,
                                std::span<const Backend> backends, const SupportCheck& check) {
  const auto is_on_npu = [&](const Placement& placement) {
    return placement.choice + 1 < backends.size() && backends[placement.choice] == Backend::kNpu;
  };
  for (auto first = placements.begin(); first != placements.end();) {
    first = std::find_if(first, placements.end(), is_on_npu);
    const auto last = std::find_if_not(first, placements.end(), is_on_npu);
    const auto nodes = graph.nodes.begin();
    const bool only_reshapes =
        first != last &&
        std::all_of(nodes + first->nodes.begin, nodes + (last - 1)->nodes.end,
                    [](const Node& node) { return std::holds_alternative<Reshape>(node.op); });
    for (; only_reshapes && first != last; ++first) {
      first->refusals.emplace_back(
          "npu: it only renames a tensor, and its neighbours are on the host");
      ++first->choice;
      choose(*first, graph, backends, check);
    }
    first = last;
  }
}

}  // namespace

Status partition(ShapeGroup& group, std::span<const Backend> backends, const SupportCheck& check) {
  const Graph& graph = group.graph;
  std::vector<Placement> placements;
  for (int64_t i = 0; i < std::ssize(graph.nodes); ++i) {
    const LayerId layer = graph.nodes[i].layer;
    if (placements.empty() || placements.back().layer != layer)
      placements.push_back({layer, {i, i}});
    ++placements.back().nodes.end;
  }
  for (Placement& placement : placements) choose(placement, graph, backends, check);
  keep_lone_reshapes_on_host(placements, graph, backends, check);

  std::vector<std::string> homeless;
  group.reasons.assign(graph.layers.size(), "");
  group.partitions.clear();
  for (const Placement& placement : placements) {
    const std::string& reason = group.reasons[placement.layer] = join(placement.refusals, "; ");
    if (placement.choice == backends.size()) {
      homeless.push_back(
          fmt::format("{} is refused by {}", describe(graph.layers[placement.layer]), reason));
      continue;
    }
    const Backend backend = backends[placement.choice];
    if (group.partitions.empty() || group.partitions.back().backend != backend) {
      group.partitions.push_back({backend, placement.nodes});
    }
    group.partitions.back().nodes.end = placement.nodes.end;
  }
  if (homeless.empty()) return {};
  if (const size_t count = homeless.size(); count > kMostLayersListed) {
    homeless.resize(kMostLayersListed);
    homeless.push_back(fmt::format("and {} more layers", count - kMostLayersListed));
  }
  const bool has_cpu = std::ranges::count(backends, Backend::kCpu) > 0;
  return fail("{}; add {} to --backends to fall back on it{}", join(homeless, "\n  "),
              has_cpu ? "reference" : "cpu", has_cpu ? "" : " (for `split`, add mcu)");
}

}  // namespace tegula
