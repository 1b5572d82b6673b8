#include "backends/profile_row.h"

#include <algorithm>

namespace tegula {

uint64_t Counters::operator[](std::string_view name) const {
  const auto found = std::ranges::find(counts, name, &decltype(counts)::value_type::first);
  return found != counts.end() ? found->second : 0;
}

void Counters::add(std::string_view name, uint64_t count) {
  const auto found = std::ranges::find(counts, name, &decltype(counts)::value_type::first);
  (found != counts.end() ? *found : counts.emplace_back(name, 0)).second += count;
}

Counters& Counters::operator+=(const Counters& other) {
  milliseconds += other.milliseconds;
  for (const auto& [name, count] : other.counts) add(name, count);
  return *this;
}

ProfileRow row_for(const Graph& graph, LayerId layer, const Backend* backend) {
  const Layer own = layer == kSetUpLayer ? Layer{"(array set-up)", "SET_UP"} : graph.layers[layer];
  return {.name = own.name,
          .op = own.op,
          .backend = backend,
          .layer = layer,
          .node = own.node,
          .module = own.module};
}

std::map<LayerId, std::span<const Node>> nodes_of_layers(const Graph& graph) {
  std::map<LayerId, std::span<const Node>> nodes;
  for (const Node& node : graph.nodes) {
    std::span<const Node>& own = nodes[node.layer];
    own = {own.empty() ? &node : own.data(), &node + 1};
  }
  return nodes;
}

}  // namespace tegula
