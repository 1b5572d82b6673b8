#include "toolchain/flexible_source.h"

#include <algorithm>
#include <list>

#include "backends/registry/registry.h"
#include "base/text.h"

namespace tegula::toolchain {
namespace {

using importing::must;

ShapeSet in_order(std::span<const Shape> inputs) {
  ShapeSet shapes;
  for (const Shape& shape : inputs) shapes.push_back({"", shape});
  return shapes;
}

std::string compiling_for(std::span<const Shape> inputs) {
  std::vector<std::string> shown;
  for (const Shape& shape : inputs) shown.push_back(to_string(shape));
  return "compiling the model for " + join(shown, ",");
}

std::vector<Shape> input_shapes(const Graph& graph) {
  std::vector<Shape> shapes;
  for (const TensorId id : graph.inputs) shapes.push_back(graph.tensors[id].shape);
  return shapes;
}

class StagesOnHost final : public importing::StageRunner {
 public:
  StagesOnHost(const KeptSource& source, std::optional<int> device, StageHost& host)
      : source_(source), device_(device), host_(host) {}

  std::shared_ptr<const void> compile(Graph graph) override {
    return must(Model::load(must(source_.compile_stage(std::move(graph))), device_));
  }
  std::vector<Bytes> run(const std::shared_ptr<const void>& program,
                         std::span<const Bytes> inputs) override {
    return must(host_.run_stage(std::static_pointer_cast<const Model>(program), inputs));
  }
  void count_alone(const Layer& layer, double milliseconds) override {
    must(host_.count_layer(layer, milliseconds));
  }
  void check_going() override { must(host_.check_going()); }

 private:
  const KeptSource& source_;
  std::optional<int> device_;
  StageHost& host_;
};

class FlexibleSource final : public FlexibleModel {
 public:
  FlexibleSource(KeptSource source, DeclaredPorts ports, Device& device, bool runs_in_stages)
      : source_(std::move(source)),
        ports_(std::move(ports)),
        device_(device),
        target_(device.target() != nullptr ? *device.target() : source_.target()),
        runs_in_stages_(runs_in_stages && !ports_.cache) {}

  void keep_groups_of(const std::shared_ptr<const Model>& model) {
    for (size_t group = 0; group < model->group_count(); ++group)
      groups_.push_back({input_shapes(model->graph(group)), {model, group}});
  }

  const DeclaredPorts& ports() const override { return ports_; }
  Device& device() const override { return device_; }
  const NpuTarget& target() const override { return target_; }

  int64_t cache_limit() const override {
    return source_.request.cache_limit.value_or(DeclaredCache::kUsualLimit);
  }

  Result<Program> program_for(std::span<const Shape> inputs, int64_t room) const override {
    if (runs_in_stages_) return Program();
    if (const std::optional<Program> known = find(inputs, room)) return *known;
    const std::span own = inputs.first(ports_.graph.inputs.size());
    Result<Package> package =
        ports_.cache ? source_.compile_with_cache(in_order(own), room,
                                                  {inputs.begin() + std::ssize(own), inputs.end()})
                     : source_.compile({in_order(inputs)});
    if (room == 0) package = about(compiling_for(own), std::move(package));
    Program program;
    if (package) {
      TG_ASSIGN(program.model, Model::load(std::move(*package), index()));
    } else if (package.error().cause != Cause::kNeedsValues || room > 0) {
      return tl::unexpected(package.error());
    } else if (std::ranges::all_of(inputs,
                                   [](const Shape& shape) { return element_count(shape) > 0; }) &&
               groups_.empty() && !ports_.has_state) {
      // Other sizes are likely to fail in the same way, and stages can run any.
      runs_in_stages_ = true;
    }
    std::list<Sized> oldest;  // Freed once the lock is.
    const std::lock_guard lock(mutex_);
    kept_.push_front({{inputs.begin(), inputs.end()}, program, room});
    if (kept_.size() > kMostKeptSizes) oldest.splice(oldest.begin(), kept_, std::prev(kept_.end()));
    return program;
  }

  Result<std::vector<Tensor>> run_in_stages(std::vector<Tensor> inputs,
                                            StageHost& host) const override {
    StagesOnHost runner(source_, index(), host);
    importing::Driver driver(stages_, runner, source_.request.memory->constants, source_.freedom(),
                             source_.model->file_bytes());
    return importing::catching([&] { return source_.model->run(std::move(inputs), driver); });
  }

  Result<Package> compile_for(std::span<const Shape> inputs) const override {
    if (ports_.cache)
      return fail(Cause::kBadArgument, "its cache grows, so it has no fixed program");
    KeptSource fixed = source_;
    fixed.request.may_run_in_stages = false;
    return about(compiling_for(inputs), fixed.compile({in_order(inputs)}));
  }

  Status prove_independent_rows(const Package& package) const override {
    for (const ShapeGroup& group : package.groups)
      TG_TRY(source_.prove_independent_rows(group.graph));
    return {};
  }

 private:
  struct Sized {
    std::vector<Shape> inputs;
    Program program;
    int64_t room = 0;
  };

  std::optional<int> index() const {
    return device_.npu() != nullptr ? std::optional(device_.index()) : std::nullopt;
  }

  std::optional<Program> find(std::span<const Shape> inputs, int64_t room) const {
    const auto matches = [&](const Sized& own) {
      return own.room == room && std::ranges::equal(own.inputs, inputs);
    };
    if (const auto group = std::ranges::find_if(groups_, matches); group != groups_.end())
      return group->program;
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(kept_, matches);
    if (found == kept_.end()) return std::nullopt;
    kept_.splice(kept_.begin(), kept_, found);
    return found->program;
  }

  KeptSource source_;
  DeclaredPorts ports_;
  Device& device_;
  NpuTarget target_;
  std::vector<Sized> groups_;
  mutable std::atomic<bool> runs_in_stages_;
  mutable ForkSafeMutex mutex_;
  mutable std::list<Sized> kept_;  // The last used first.
  mutable importing::StageCache stages_;
};

// Shapes that were given only choose a model's groups. Its free sizes stay free.
Result<DeclaredPorts> ports_beside(KeptSource source, const Graph& fixed) {
  source.request.shapes.clear();
  TG_ASSIGN(DeclaredPorts ports, source.ports());
  ports.default_shapes = input_shapes(fixed);
  if (ports.default_shapes.size() != ports.graph.inputs.size() ||
      fixed.outputs.size() != ports.graph.outputs.size())
    return fail("its source has other inputs or outputs");
  for (size_t i = 0; i < fixed.inputs.size(); ++i) {
    Tensor& input = ports.graph.tensors[ports.graph.inputs[i]];
    const Tensor& own = fixed.tensors[fixed.inputs[i]];
    if (input.type != own.type) return fail("its source has other inputs or outputs");
    std::tie(input.scale, input.zero_point) = std::tie(own.scale, own.zero_point);
    for (size_t axis = 0; axis < input.shape.size() && input.shape.size() == own.shape.size();
         ++axis) {
      if (input.shape[axis] >= 0) input.shape[axis] = own.shape[axis];
    }
  }
  return ports;
}

}  // namespace

Result<std::shared_ptr<const FlexibleModel>> make_flexible(
    KeptSource source, std::optional<int> device, const std::shared_ptr<const Model>& fixed,
    bool runs_in_stages) {
  source.request.may_import_again = source.request.may_run_in_stages = true;
  TG_ASSIGN(DeclaredPorts ports, fixed ? ports_beside(source, fixed->graph()) : source.ports());
  const bool lists_npu = std::ranges::any_of(
      source.backends(), [](const Backend* backend) { return backend->as_npu() != nullptr; });
  TG_ASSIGN(Device* const own, !device && lists_npu ? Device::npu_with(source.target())
                                                    : Device::at(device.value_or(0)));
  const auto model =
      std::make_shared<FlexibleSource>(std::move(source), std::move(ports), *own, runs_in_stages);
  if (fixed) model->keep_groups_of(fixed);
  return model;
}

}  // namespace tegula::toolchain
