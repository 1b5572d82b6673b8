#include "package/package.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace tegula {
namespace {

constexpr std::array<std::string_view, 5> kBackendNames = {"reference", "cpu", "npu", "mcu",
                                                           "opencl"};

}  // namespace

std::string_view name_of(Backend backend) { return kBackendNames[static_cast<size_t>(backend)]; }

Result<Backend> backend_named(std::string_view name) {
  for (size_t i = 0; i < kBackendNames.size(); ++i) {
    if (kBackendNames[i] == name) return static_cast<Backend>(i);
  }
  return fail(Cause::kBadArgument, "no backend is named '{}'; choose from {}", printable(name),
              join({kBackendNames.begin(), kBackendNames.end()}, ", "));
}

Result<std::vector<Backend>> backends_named(std::string_view list) {
  std::vector<Backend> backends;
  for (const std::string& name : split(list, ',')) {
    TG_ASSIGN(const Backend backend, backend_named(name));
    if (std::ranges::count(backends, backend) == 0) backends.push_back(backend);
  }
  return backends;
}

bool Package::lists(Backend backend) const { return std::ranges::count(backends, backend) > 0; }

bool Package::uses(Backend backend) const {
  return std::ranges::any_of(groups, [&](const ShapeGroup& group) {
    return std::ranges::count(group.partitions, backend, &Partition::backend) > 0;
  });
}

std::vector<Backend> backends_by_layer(const ShapeGroup& group, Backend idle) {
  const Graph& graph = group.graph;
  std::vector<Backend> backends(graph.layers.size(), idle);
  for (const Partition& partition : group.partitions) {
    for (int64_t i = partition.nodes.begin; i < partition.nodes.end; ++i) {
      backends[graph.nodes[i].layer] = partition.backend;
    }
  }
  const std::vector<bool> works = layers_with_nodes(graph);
  Backend next = group.partitions.empty() ? idle : group.partitions.back().backend;
  for (size_t layer = backends.size(); layer-- > 0;) {
    next = backends[layer] = works[layer] ? backends[layer] : next;
  }
  for (size_t layer = 0; layer < backends.size(); ++layer) {
    if (const auto host = graph.layers[layer].fused_into) backends[layer] = backends[*host];
  }
  return backends;
}

int64_t weight_bytes(const Package& package) {
  std::set<const uint8_t*> counted;
  int64_t bytes = 0;
  for (const ShapeGroup& group : package.groups) {
    for (const Tensor& tensor : group.graph.tensors) {
      if (tensor.is_constant() && counted.insert(tensor.data.data()).second)
        bytes += tensor.bytes();
    }
  }
  return bytes;
}

Status check_groups(const Package& package) {
  if (package.groups.empty()) return fail("it has no shape group");
  const Graph& first = package.groups[0].graph;
  for (const ShapeGroup& group : package.groups) {
    const auto alike = [&](TensorId a, TensorId b) {
      return first.tensors[a].name == group.graph.tensors[b].name &&
             first.tensors[a].type == group.graph.tensors[b].type;
    };
    if (!std::ranges::equal(first.inputs, group.graph.inputs, alike) ||
        !std::ranges::equal(first.outputs, group.graph.outputs, alike)) {
      return fail("its shape groups have different inputs or outputs");
    }
  }
  return {};
}

Border border_of(const Graph& graph, Interval nodes, std::span<const int64_t> last_uses) {
  Border border;
  std::set<TensorId> known;
  for (int64_t i = nodes.begin; i < nodes.end; ++i) {
    for (const TensorId id : graph.nodes[i].inputs) {
      if (!graph.tensors[id].is_constant() && known.insert(id).second) border.inputs.push_back(id);
    }
    for (const TensorId id : graph.nodes[i].outputs) {
      known.insert(id);
      if (last_uses[id] >= nodes.end) border.outputs.push_back(id);
    }
  }
  return border;
}

}  // namespace tegula
