#include "package/package.h"

#include <algorithm>
#include <set>

namespace tegula {

Bytes Package::shared_blob(const Backend* backend) const {
  const auto found = std::ranges::find(shared_blobs, backend, &SharedBlob::backend);
  return found != shared_blobs.end() ? found->bytes : Bytes();
}

bool Package::lists(const Backend* backend) const {
  return std::ranges::count(backends, backend) > 0;
}

bool Package::uses(const Backend* backend) const {
  return std::ranges::any_of(groups, [&](const ShapeGroup& group) {
    return std::ranges::count(group.partitions, backend, &Partition::backend) > 0;
  });
}

BackendList backends_by_layer(const ShapeGroup& group, const Backend* idle) {
  const Graph& graph = group.graph;
  BackendList backends(graph.layers.size(), idle);
  for (const Partition& partition : group.partitions) {
    for (int64_t i = partition.nodes.begin; i < partition.nodes.end; ++i) {
      backends[graph.nodes[i].layer] = partition.backend;
    }
  }
  const std::vector<bool> works = layers_with_nodes(graph);
  const Backend* next = group.partitions.empty() ? idle : group.partitions.back().backend;
  for (size_t layer = backends.size(); layer-- > 0;) {
    next = backends[layer] = works[layer] ? backends[layer] : next;
  }
  for (size_t layer = 0; layer < backends.size(); ++layer) {
    if (const auto host = graph.layers[layer].fused_into) backends[layer] = backends[*host];
  }
  return backends;
}

int64_t weight_bytes(const Package& package) {
  std::set<const void*> counted;
  int64_t bytes = 0;
  for (const ShapeGroup& group : package.groups) {
    for (const Tensor& tensor : group.graph.tensors) {
      if (tensor.is_constant() && counted.insert(tensor.data.identity()).second)
        bytes += tensor.bytes();
    }
  }
  return bytes;
}

Status check_groups(const Package& package) {
  if (package.groups.empty()) return package.source ? Status() : fail("it has no shape group");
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
