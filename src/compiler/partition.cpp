#include "compiler/partition.h"

#include <algorithm>

#include "base/text.h"
#include "package/format.h"

namespace tegula {
namespace {

constexpr size_t kMostLayersListed = 20;

// A processor does about this many operations in the time that a byte takes to a device or back.
constexpr int64_t kOperationsPerByte = 4;

struct Placement {
  LayerId layer;
  Interval nodes;
  std::optional<Backend> backend;
  bool is_pinned = false;
  std::vector<std::string> refusals;
};

class Placer {
 public:
  Placer(const Graph& graph, std::span<const Backend> backends, const SupportCheck& check)
      : graph_(graph),
        backends_(backends),
        check_(check),
        last_uses_(last_uses(graph)),
        macs_(macs_by_layer(graph)) {}

  void choose(Placement& placement, std::optional<Backend> pin) const {
    placement.is_pinned = pin.has_value();
    for (const Backend backend : pin ? std::span(&*pin, 1) : backends_) {
      if (const Status status = runs(backend, placement.nodes); !status) {
        placement.refusals.push_back(
            fmt::format("{}: {}", name_of(backend), status.error().message));
        continue;
      }
      placement.backend = backend;
      return;
    }
  }

  // An island is a run of layers on one device.
  void merge_islands(std::vector<Placement>& all) const {
    for (auto first = all.begin(), last = first; first != all.end(); first = last) {
      last = std::find_if(first, all.end(),
                          [&](const Placement& next) { return next.backend != first->backend; });
      const std::span island(first, last);
      if ((first->backend != Backend::kNpu && first->backend != Backend::kOpenCl) ||
          std::ranges::any_of(island, &Placement::is_pinned))
        continue;
      std::vector<Backend> homes;
      if (first != all.begin()) homes.push_back(*(first - 1)->backend);
      if (last != all.end()) homes.push_back(*last->backend);
      if (const std::optional<std::string> reason = why_not(island, homes.size() == 2)) {
        homes.insert(homes.end(), backends_.begin(), backends_.end());
        move(island, homes, *reason);
      }
    }
  }

 private:
  static Interval nodes_of(std::span<const Placement> island) {
    return {island.front().nodes.begin, island.back().nodes.end};
  }

  Status runs(Backend backend, Interval nodes) const {
    for (int64_t i = nodes.begin; i < nodes.end; ++i) TG_TRY(check_(backend, graph_.nodes[i]));
    return {};
  }

  // One at either end of the model is kept if it does anything at all, so that a refused layer
  // never takes its only neighbours with it.
  std::optional<std::string> why_not(std::span<const Placement> island, bool is_enclosed) const {
    const Interval nodes = nodes_of(island);
    double operations = 0;  // A large window can take them past any integer.
    for (const Placement& placement : island)
      operations += static_cast<double>(macs_[placement.layer]);
    // The NPU is emulated to learn what such layers cost there.
    if (operations > 0 && island.front().backend == Backend::kNpu) return std::nullopt;
    for (int64_t i = nodes.begin; i < nodes.end; ++i) {
      const Node& node = graph_.nodes[i];
      if (std::holds_alternative<Reshape>(node.op)) continue;
      const auto* pool = std::get_if<Pool>(&node.op);
      const auto taps = static_cast<double>(pool != nullptr ? pool->window.taps() : 1);
      operations += std::max(static_cast<double>(graph_.input(node).elements()),
                             static_cast<double>(graph_.output(node).elements()) * taps);
    }
    if (operations == 0) return "it only renames a tensor, which does not repay its transfers";
    const Border border = border_of(graph_, nodes, last_uses_);
    int64_t bytes = 0;
    for (const auto* side : {&border.inputs, &border.outputs}) {
      for (const TensorId id : *side) bytes += graph_.tensors[id].bytes();
    }
    if (!is_enclosed || operations >= static_cast<double>(kOperationsPerByte * bytes))
      return std::nullopt;
    return fmt::format(
        "its island of {} layer{} is too small to repay its transfers: {} operations for {} bytes",
        island.size(), island.size() == 1 ? "" : "s", with_commas(static_cast<int64_t>(operations)),
        with_commas(bytes));
  }

  void move(std::span<Placement> island, std::span<const Backend> homes,
            const std::string& reason) const {
    const Backend own = *island.front().backend;
    const auto home = std::ranges::find_if(homes, [&](Backend other) {
      return other != own && std::ranges::count(backends_, other) > 0 &&
             runs(other, nodes_of(island));
    });
    if (home == homes.end()) return;
    for (Placement& placement : island) {
      placement.refusals.push_back(fmt::format("{}: {}", name_of(own), reason));
      placement.backend = *home;
    }
  }

  const Graph& graph_;
  std::span<const Backend> backends_;
  const SupportCheck& check_;
  std::vector<int64_t> last_uses_;
  std::vector<uint64_t> macs_;
};

Status check_all_placed(std::span<const Placement> placements, const Graph& graph,
                        std::span<const Backend> backends) {
  std::vector<std::string> homeless;
  for (const Placement& placement : placements) {
    if (placement.backend) continue;
    homeless.push_back(fmt::format("{} is refused by {}", describe(graph.layers[placement.layer]),
                                   join(placement.refusals, "; ")));
    if (placement.is_pinned)
      return fail(Cause::kBadArgument, "{}; place it elsewhere", homeless.back());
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

}  // namespace

Status partition(ShapeGroup& group, std::span<const Backend> backends, std::span<const Pin> pins,
                 const SupportCheck& check) {
  const Graph& graph = group.graph;
  std::vector<Placement> placements;
  for (int64_t i = 0; i < std::ssize(graph.nodes); ++i) {
    const LayerId layer = graph.nodes[i].layer;
    if (placements.empty() || placements.back().layer != layer)
      placements.push_back({layer, {i, i}});
    ++placements.back().nodes.end;
  }
  TG_ASSIGN(const auto pinned, pins_by_layer(graph, pins));
  const Placer placer(graph, backends, check);
  for (Placement& placement : placements) placer.choose(placement, pinned[placement.layer]);
  TG_TRY(check_all_placed(placements, graph, backends));
  placer.merge_islands(placements);

  group.reasons.assign(graph.layers.size(), "");
  group.partitions.clear();
  for (const Placement& placement : placements) {
    group.reasons[placement.layer] = placement.is_pinned && placement.backend != backends[0]
                                         ? std::string(kPinnedReason)
                                         : join(placement.refusals, "; ");
    if (group.partitions.empty() || group.partitions.back().backend != placement.backend) {
      group.partitions.push_back({*placement.backend, placement.nodes});
    }
    group.partitions.back().nodes.end = placement.nodes.end;
  }
  const std::vector<Backend> actual = backends_by_layer(group, backends[0]);
  for (size_t layer = 0; layer < actual.size(); ++layer) {
    if (pinned[layer].value_or(actual[layer]) != actual[layer])
      group.reasons[layer] = "it has no work of its own to pin";
  }
  return {};
}

}  // namespace tegula
