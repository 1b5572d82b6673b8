#include "compiler/compiler.h"

#include <algorithm>
#include <map>

#include "backends/cpu/cpu.h"
#include "backends/mcu/mcu.h"
#include "backends/npu/compile/compile.h"
#include "backends/opencl/opencl.h"
#include "compiler/partition.h"
#include "compiler/passes.h"
#include "target/target_file.h"

namespace tegula {
namespace {

Result<ShapeGroup> compile_group(Graph graph, std::span<const Backend> backends,
                                 std::span<const Pin> pins, std::optional<npu::Compiler>& npu) {
  ShapeGroup group{std::move(graph)};
  TG_TRY(partition(group, backends, pins, [&](Backend backend, const Node& node) -> Status {
    switch (backend) {
      case Backend::kCpu:
        return cpu::check(group.graph, node);
      case Backend::kNpu:
        return npu->check(group.graph, node);
      case Backend::kMcu:
        return mcu::check(group.graph, node);
      case Backend::kOpenCl:
        return opencl::check(group.graph, node);
      case Backend::kReference:
        break;
    }
    return {};
  }));
  const std::vector<int64_t> last = last_uses(group.graph);
  for (Partition& part : group.partitions) {
    if (part.backend != Backend::kNpu) continue;
    TG_ASSIGN(part.program,
              npu->compile(group.graph, part.nodes, border_of(group.graph, part.nodes, last)));
  }
  return group;
}

}  // namespace

Result<Package> compile(std::vector<Graph> graphs, std::vector<Backend> backends,
                        const Target& target, std::span<const Pin> pins) {
  if (backends.empty()) return fail(Cause::kBadArgument, "no backend is listed");
  if (backends == std::vector{Backend::kOpenCl} && !opencl::chosen_device()) {
    return fail(Cause::kWrongDevice, "{}; add cpu to --backends to fall back on it",
                opencl::chosen_device().error().message);
  }
  for (Graph& graph : graphs) {
    cancel_transpositions(graph);
    fuse_padding(graph);
    prune_tensors(graph);
  }
  if (graphs.size() > 1) share_constants(graphs);

  Package package{.backends = backends, .target = to_json(target, Sources::kOmit)};
  std::map<std::string, Backend> last_by_name;
  for (const Pin& pin : pins) last_by_name[pin.name] = pin.backend;
  for (const auto& [name, backend] : last_by_name) package.pins.push_back({name, backend});
  for (const Pin& pin : pins) {
    if (last_by_name.at(pin.name) != pin.backend) continue;
    if (!package.lists(pin.backend)) package.backends.push_back(pin.backend);
  }
  std::optional<npu::Compiler> npu;
  if (package.lists(Backend::kNpu)) {
    TG_ASSIGN(npu, npu::Compiler::create(target));
  }
  for (Graph& graph : graphs) {
    TG_ASSIGN(package.groups.emplace_back(), compile_group(std::move(graph), backends, pins, npu));
  }
  if (npu) package.npu_filter = std::move(*npu).finish();
  TG_TRY(check_groups(package));
  return package;
}

}  // namespace tegula
