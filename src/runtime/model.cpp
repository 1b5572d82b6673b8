#include "runtime/model.h"

#include <algorithm>

#include "backends/cpu/cpu.h"
#include "backends/mcu/mcu.h"
#include "backends/npu/run/npu.h"
#include "backends/opencl/opencl.h"
#include "backends/reference/reference.h"
#include "base/text.h"
#include "target/target_file.h"

namespace tegula {
namespace {

// A package was placed for the OpenCL device of the machine that compiled it, and this one may have
// another, or none.
Status fit_to_opencl_device(ShapeGroup& group, std::span<const Backend> backends) {
  const auto host = std::ranges::find_if(backends, [](Backend backend) {
    return backend != Backend::kOpenCl && backend != Backend::kNpu;
  });
  for (Partition& partition : group.partitions) {
    for (int64_t i = partition.nodes.begin;
         partition.backend == Backend::kOpenCl && i < partition.nodes.end; ++i) {
      const Status runs = opencl::check(group.graph, group.graph.nodes[i]);
      if (runs) continue;
      if (host == backends.end()) {
        return fail(Cause::kWrongDevice,
                    "{} is refused by opencl: {}; add cpu to --backends to fall back on it",
                    describe(group.graph.layers[group.graph.nodes[i].layer]), runs.error().message);
      }
      partition.backend = *host;
      for (int64_t k = partition.nodes.begin; k < partition.nodes.end; ++k) {
        group.reasons[group.graph.nodes[k].layer] = "opencl: " + runs.error().message;
      }
    }
  }
  return {};
}

Result<HostProgram> host_program(const Graph& graph, const Partition& partition,
                                 std::span<const int64_t> last_uses, const PrepareKernel& on_cpu,
                                 WeightStore& store) {
  const Interval nodes = partition.nodes;
  if (partition.backend == Backend::kReference) {
    return load_on_host(graph, nodes.begin, prepare_nodes(graph, nodes, reference::prepare, store));
  }
  const bool is_cpu = partition.backend == Backend::kCpu;
  if (is_cpu) TG_TRY(cpu::check_instruction_set());
  for (int64_t i = nodes.begin; i < nodes.end; ++i) {
    if (const Status runs = (is_cpu ? cpu::check : mcu::check)(graph, graph.nodes[i]); !runs) {
      return fail("{}: {}", describe(graph.layers[graph.nodes[i].layer]), runs.error().message);
    }
  }
  if (is_cpu) return cpu::load(graph, nodes, last_uses, on_cpu, store);
  return load_on_host(graph, nodes.begin, prepare_nodes(graph, nodes, mcu::prepare, store));
}

}  // namespace

Result<std::shared_ptr<const Model>> Model::load(Package package, std::optional<int> device) {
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

Status Model::prepare() {
  footprint_.host = weight_bytes(package_) + std::ssize(package_.npu_filter);
  if (package_.uses(Backend::kNpu)) {
    footprint_.device = npu::Card::footprint(std::ssize(package_.npu_filter));
    if (device_ != nullptr) {
      TG_ASSIGN(filter_, device_->card()->allocate_with(package_.npu_filter.span()));
    }
  }
  for (ShapeGroup& source : package_.groups) {
    TG_TRY(fit_to_opencl_device(source, package_.backends));
    Group& group = groups_.emplace_back(Group{plan_memory(source)});
    needs_.arena_bytes = std::max(needs_.arena_bytes, group.plan.arena_bytes);
    const std::vector<int64_t> last = last_uses(source.graph);
    const PrepareKernel on_cpu = cpu::preparer(source.graph);
    for (const Partition& partition : source.partitions) {
      if (partition.backend == Backend::kNpu || partition.backend == Backend::kOpenCl) {
        TG_ASSIGN(group.executables.emplace_back(), prepare(source.graph, partition, last));
        continue;
      }
      TG_ASSIGN(HostProgram program, host_program(source.graph, partition, last, on_cpu, store_));
      needs_.scratch_bytes_per_worker =
          std::max(needs_.scratch_bytes_per_worker,
                   round_up(program.scratch_bytes, ZeroedBytes::kAlignment));
      group.executables.push_back(std::move(program.executable));
    }
  }
  footprint_.host += store_.bytes();
  return {};
}

Result<std::unique_ptr<Executable>> Model::prepare(const Graph& graph, const Partition& partition,
                                                   std::span<const int64_t> last_uses) {
  if (partition.backend == Backend::kNpu) {
    const NpuProgram& program = partition.program;
    Border border = border_of(graph, partition.nodes, last_uses);
    needs_.device_scratch_bytes =
        std::max(needs_.device_scratch_bytes, npu::device_scratch_bytes(graph, border, program));
    footprint_.host += std::ssize(program.config);
    footprint_.device += npu::Card::footprint(std::ssize(program.config));
    if (device_ == nullptr) return nullptr;
    return npu::load(graph, std::move(border), program, *device_->card(), filter_);
  }
  if (device_ == nullptr) return nullptr;
  return opencl::load(graph, partition.nodes, border_of(graph, partition.nodes, last_uses));
}

Result<Target> Model::target() const {
  if (device_ != nullptr && device_->target() != nullptr) return *device_->target();
  return about("the package's target", parse_target(package_.target));
}

Result<size_t> Model::checked_group(int64_t index) const {
  if (index >= 0 && index < std::ssize(groups_)) return index;
  return fail(Cause::kBadArgument, "there is no shape group {}; the model has {}", index,
              groups_.size());
}

Result<size_t> Model::checked_port(PortKind kind, int64_t index) const {
  const int64_t count = std::ssize(ports_of(graph(), kind));
  if (index >= -count && index < count) return index < 0 ? index + count : index;
  return fail(Cause::kBadArgument, "there is no {} {}; the model has {}", name_of(kind), index,
              count);
}

Result<size_t> Model::port_named(PortKind kind, std::string_view name) const {
  const std::vector<TensorId>& ids = ports_of(graph(), kind);
  if (const std::optional<size_t> index = find_named(graph(), ids, name)) return *index;
  return fail(Cause::kBadArgument, "the model has no {0} named '{1}'; its {0}s are {2}",
              name_of(kind), printable(name), quoted_names(graph(), ids));
}

}  // namespace tegula
