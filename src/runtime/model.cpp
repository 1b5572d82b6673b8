#include "runtime/model.h"

#include <algorithm>

#include "base/pages.h"
#include "base/text.h"

namespace tegula {
namespace {

// The first of the partition's nodes that this machine cannot run on its backend, and why.
std::optional<std::pair<const Node*, Error>> first_refusal(const PartitionView& view) {
  auto composite = view.composites.begin();
  for (int64_t i = view.nodes().begin; i < view.nodes().end; ++i) {
    if (composite != view.composites.end() && (*composite)->nodes.begin == i) {
      i = (*composite++)->nodes.end - 1;
    } else if (const Status runs = view.partition.backend->check(view.graph, view.graph.nodes[i]);
               !runs) {
      return std::pair{&view.graph.nodes[i], runs.error()};
    }
  }
  return std::nullopt;
}

// A package was placed for the devices of the machine that compiled it, and this one may have
// others, or none. What they refuse moves to the host.
Status fit_to_this_machine(ShapeGroup& group, BackendSpan backends) {
  const auto host = std::ranges::find_if(
      backends, [](const Backend* backend) { return !backend->traits().has_own_memory; });
  const std::vector<PartitionView> views = views_of(group);
  for (size_t i = 0; i < views.size(); ++i) {
    Partition& partition = group.partitions[i];
    const Backend* const own = partition.backend;
    const auto refusal = own->traits().has_own_memory ? first_refusal(views[i]) : std::nullopt;
    if (!refusal) continue;
    const auto& [node, why] = *refusal;
    if (host == backends.end()) {
      return fail(
          Cause::kWrongDevice,
          "{} is refused by {}: {}; add cpu to " TG_OPTION("backends") " to fall back on it",
          describe(group.graph.layers[node->layer]), own->name(), why.message);
    }
    partition.backend = *host;
    const Reason reason{own->check_present() ? Reason::Kind::kRefused : Reason::Kind::kAbsent, own,
                        why.message};
    for (int64_t k = partition.nodes.begin; k < partition.nodes.end; ++k)
      group.reasons[group.graph.nodes[k].layer] = {reason};
  }
  return {};
}

bool is_packed(const Node& node, size_t input) {
  if (std::holds_alternative<Convolution>(node.op)) return input == 1;
  return input > 0 && (std::holds_alternative<BlockProduct>(node.op) ||
                       std::holds_alternative<BlockRows>(node.op));
}

// A product's kernel has packed its weights, and asking for their address would keep them too.
std::vector<uint8_t*> constants_for_frames(const ShapeGroup& group) {
  const Graph& graph = group.graph;
  std::vector<uint8_t*> addresses(graph.tensors.size());
  const auto add = [&](TensorId id) {
    addresses[id] = const_cast<uint8_t*>(graph.tensors[id].data.data());
  };
  for (const Partition& partition : group.partitions) {
    if (partition.backend->traits().has_own_memory) continue;
    for (int64_t i = partition.nodes.begin; i < partition.nodes.end; ++i) {
      const Node& node = graph.nodes[i];
      for (size_t k = 0; k < node.inputs.size(); ++k) {
        if (!is_packed(node, k)) add(node.inputs[k]);
      }
    }
  }
  for (const TensorId id : graph.outputs) add(id);
  return addresses;
}

}  // namespace

Result<std::shared_ptr<const Model>> Model::load(Package package, std::optional<int> device) {
  if (package.groups.empty()) return fail("it has no shape group");
  auto model = std::make_shared<Model>(std::move(package), WeightStore::Mode::kPack);
  TG_ASSIGN(model->device_, Device::for_package(model->package_, device));
  TG_TRY(model->prepare());
  model->charge_.add(model->footprint_.host);
  return model;
}

Result<std::shared_ptr<const Model>> Model::outline(Package package) {
  auto model = std::make_shared<Model>(std::move(package), WeightStore::Mode::kCount);
  TG_TRY(model->prepare());
  return model;
}

Result<Loader*> Model::loader_for(const Backend* backend) {
  std::unique_ptr<Loader>& loader = loaders_[backend];
  if (!loader) {
    const bool only_measures = device_ == nullptr;
    TG_ASSIGN(loader, backend->loader({package_, store_, only_measures ? nullptr : device_->npu(),
                                       only_measures}));
  }
  return loader.get();
}

Status Model::prepare() {
  PageRecycler recycler;
  for (ShapeGroup& source : package_.groups) {
    TG_TRY(fit_to_this_machine(source, package_.backends));
    const std::vector<PartitionView> views = views_of(source);
    Group& group = groups_.emplace_back(Group{plan_memory(source.graph, views)});
    needs_.arena_bytes = std::max(needs_.arena_bytes, group.plan.arena_bytes);
    for (const PartitionView& view : views) {
      const Backend* const backend = view.partition.backend;
      if (const auto refusal =
              backend->traits().has_own_memory ? std::nullopt : first_refusal(view)) {
        return fail("{}: {}", describe(source.graph.layers[refusal->first->layer]),
                    refusal->second.message);
      }
      TG_ASSIGN(Loader* const loader, loader_for(backend));
      TG_ASSIGN(LoadedPartition loaded, loader->load(view));
      needs_.scratch_bytes_per_worker =
          std::max(needs_.scratch_bytes_per_worker,
                   round_up(loaded.scratch_bytes_per_worker, ZeroedBytes::kAlignment));
      needs_.device_scratch_bytes =
          std::max(needs_.device_scratch_bytes, loaded.device_scratch_bytes);
      needs_.partition_state_bytes += loaded.state_bytes;
      group.executables.push_back(std::move(loaded.executable));
    }
    if (device_ != nullptr) group.constants = constants_for_frames(source);
  }
  footprint_.host = weight_bytes(package_) + store_.added_bytes();
  for (const auto& [backend, loader] : loaders_) {
    footprint_.host += loader->footprint().host;
    footprint_.device += loader->footprint().device;
  }
  return {};
}

Result<NpuTarget> Model::target() const {
  if (device_ != nullptr && device_->target() != nullptr) return *device_->target();
  return target_of(package_);
}

Result<size_t> Model::checked_group(int64_t index) const {
  if (index >= 0 && index < std::ssize(groups_)) return index;
  return fail(Cause::kBadArgument, "there is no shape group {}; the model has {}", index,
              groups_.size());
}

Result<size_t> checked_port(const Graph& graph, PortKind kind, int64_t index) {
  const int64_t count = std::ssize(ports_of(graph, kind));
  if (index >= -count && index < count) return index < 0 ? index + count : index;
  return fail(Cause::kBadArgument, "there is no {} {}; the model has {}", name_of(kind), index,
              count);
}

Result<size_t> port_named(const Graph& graph, PortKind kind, std::string_view name) {
  const std::vector<TensorId>& ids = ports_of(graph, kind);
  if (const std::optional<size_t> index = find_named(graph, ids, name)) return *index;
  return fail(Cause::kBadArgument, "the model has no {0} named '{1}'; its {0}s are {2}",
              name_of(kind), printable(name), quoted_names(graph, ids));
}

}  // namespace tegula
