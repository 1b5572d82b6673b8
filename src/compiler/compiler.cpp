#include "compiler/compiler.h"

#include "backends/registry/compile_halves.h"
#include "backends/registry/defaults.h"
#include "backends/registry/registry.h"
#include "compiler/partition.h"
#include "compiler/passes.h"

namespace tegula {
namespace {

Result<ShapeGroup> compile_group(Graph graph, BackendSpan backends, std::span<const Pin> pins,
                                 const PartitionCompilers& compilers) {
  ShapeGroup group{std::move(graph)};
  TG_TRY(partition(group, backends, pins, compilers));
  const std::vector<PartitionView> views = views_of(group);
  for (size_t i = 0; i < views.size(); ++i) {
    Partition& own = group.partitions[i];
    TG_ASSIGN(own.blobs, compilers.at(own.backend)->compile(views[i]));
  }
  return group;
}

// The last of each name, by name. A pin's backend joins the package's list.
void add_pins(std::span<const Pin> pins, Package& package) {
  std::map<std::string, const Backend*> last_by_name;
  for (const Pin& pin : pins) last_by_name[pin.name] = pin.backend;
  for (const auto& [name, backend] : last_by_name)
    package.pins.push_back({name, for_target(backend, package.target)});
  for (const Pin& pin : pins) {
    const Backend* const backend = for_target(pin.backend, package.target);
    if (last_by_name.at(pin.name) == pin.backend && !package.lists(backend))
      package.backends.push_back(backend);
  }
}

// A file that is compiled for an NPU needs no option to run there.
Status follow_fixed_target(const Graph& graph, BackendList& backends, NpuTarget& target) {
  for (const NpuBackend* family : npu_families()) {
    TG_ASSIGN(const std::optional<NpuTarget> fixed, compiler_of(family).fixed_target(graph));
    if (!fixed) continue;
    if (target.family == family && facts_of(target).architecture != facts_of(*fixed).architecture)
      return fail(Cause::kBadArgument,
                  "it is compiled for {}; pass the original model for another " TG_OPTION("target"),
                  facts_of(*fixed).name);
    target = *fixed;
    if (std::ranges::none_of(backends, &Backend::as_npu) && backends != defaults::reference_alone())
      backends.insert(backends.begin(), family);
  }
  return {};
}

}  // namespace

Result<Package> place_and_compile(std::vector<Graph> graphs, BackendList backends, NpuTarget target,
                                  std::span<const Pin> pins) {
  if (backends.empty()) return fail(Cause::kBadArgument, "no backend is listed");
  for (const Graph& graph : graphs) TG_TRY(follow_fixed_target(graph, backends, target));
  if (const Status present = backends.size() == 1 ? backends[0]->check_present() : Status();
      !present) {
    return fail(Cause::kWrongDevice, "{}; add cpu to " TG_OPTION("backends") " to fall back on it",
                present.error().message);
  }
  const BackendList preferred = for_target(backends, target);
  Package package{.backends = preferred, .target = target};
  add_pins(pins, package);
  PartitionCompilers compilers;
  for (const Backend* backend : package.backends) {
    TG_ASSIGN(compilers[backend], compiler_of(backend).start({target}));
  }
  for (Graph& graph : graphs) {
    TG_ASSIGN(package.groups.emplace_back(),
              compile_group(std::move(graph), preferred, package.pins, compilers));
  }
  for (const Backend* backend : package.backends) {
    if (Bytes blob = compilers[backend]->shared_blob(); !blob.empty())
      package.shared_blobs.push_back({backend, std::move(blob)});
  }
  TG_TRY(check_groups(package));
  return package;
}

Result<Package> compile(std::vector<Graph> graphs, const BackendList& backends,
                        const NpuTarget& target, std::span<const Pin> pins) {
  ConstantPool constants;
  for (Graph& graph : graphs) TG_TRY(run_passes(graph, {}, constants));
  return place_and_compile(std::move(graphs), backends, target, pins);
}

}  // namespace tegula
