#include "toolchain/session.h"

#include "backends/registry/compile_halves.h"
#include "backends/registry/registry.h"
#include "base/text.h"
#include "data/label_file.h"
#include "graph/port_name.h"
#include "io/npy.h"
#include "package_file/format.h"
#include "toolchain/flexible_source.h"
#include "toolchain/input_files.h"
#include "toolchain/inputs.h"
#include "toolchain/source_weights.h"
#include "toolchain/stopwatch.h"

namespace tegula::toolchain {
namespace {

void note_scales(const Graph& graph, const Listener& listener) {
  for (const auto* ids : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ids) {
      const Tensor& tensor = graph.tensors[id];
      const std::string subject = fmt::format("{} '{}'", ids == &graph.inputs ? "input" : "output",
                                              printable(port_name(tensor)));
      listener.note(
          tensor.type == DType::kInt8
              ? fmt::format("{} is int8 with scale {} and zero point {}", subject, tensor.scale,
                            tensor.zero_point)
              : fmt::format("{} stays {}: no layer of its own converts it to or from int8", subject,
                            name_of(tensor.type)));
    }
  }
}

bool has_free_inputs(const DeclaredPorts& ports) {
  return std::ranges::any_of(ports.graph.inputs, [&](TensorId id) {
    return std::ranges::any_of(ports.graph.tensors[id].shape,
                               [](int64_t size) { return size < 0; });
  });
}

bool needs_fixed_shapes(const CompileRequest& request, BackendList backends) {
  for (const Pin& pin : request.pins) backends.push_back(pin.backend);
  return std::ranges::any_of(
      backends, [](const Backend* backend) { return backend->traits().runs_without_runtime; });
}

// The inputs' shapes, where the arrays differ from the graph's in their first axes alone.
std::optional<ShapeSet> with_rows_of(std::span<const InputFile> files, const Graph& graph,
                                     int64_t batch) {
  ShapeSet shapes;
  bool differs = batch > 1;
  for (size_t i = 0; i < files.size(); ++i) {
    const Shape& own = graph.tensors[graph.inputs[i]].shape;
    Shape& shape = shapes.emplace_back(NamedShape{"", with_batch(own, batch)}).shape;
    const Result<NpyArray> array = NpyArray::parse(files[i].content);
    if (batch > 1 || !array || own.empty() || array->shape().size() != own.size() ||
        !std::equal(own.begin() + 1, own.end(), array->shape().begin() + 1) ||
        !check_shape(array->shape())) {
      continue;
    }
    shape = array->shape();
    differs = differs || shape != own;
  }
  return differs ? std::optional(shapes) : std::nullopt;
}

// A TFLite model's labels lie in an archive after its graph, where no importer looks.
void keep_packed_labels(const Bytes& source_file, Package& package) {
  const std::vector<std::string> files = data::archived_label_files(source_file);
  std::vector<std::string>& metadata = package.groups[0].graph.metadata;
  if (std::search(metadata.begin(), metadata.end(), files.begin(), files.end()) != metadata.end())
    return;
  metadata.insert(metadata.end(), files.begin(), files.end());
}

// A model as a command has opened it, for the arrays that it was given.
class Opening {
 public:
  Opening(const Options& options, const CompileRequest& request)
      : options_(options), package_(package_from(*options.model_bytes, request, &source_)) {}

  Status check() {
    if (!package_ && !(source_ && is_flexible(package_.error())))
      return tl::unexpected(package_.error());
    if (source_) {
      TG_ASSIGN(ports_, source_->ports());
    }
    return {};
  }

  Status read_files(const FrameChooser& choose, Session& session) {
    session.ports = model_ports();
    if (source_) session.source_file = source_->file;
    TG_ASSIGN(files_, choose(session.ports));
    return {};
  }

  void compile_for_arrays() {
    const std::optional<Layout> layout = options_.input_options.layout;
    if (package_) fit_ = fit_of(*package_, files_, layout);
    if (!source_) return;
    if (package_ && graph().has_free_batch) shapes_ = with_rows_of(files_, graph(), fit_.batch);
    if (!shapes_ && (!package_ || source_->request.shapes.empty()))
      shapes_ = shapes_from_arrays(ports_.graph, files_, layout);
    const auto is_same = [&](const NamedShape& own, TensorId id) {
      return own.shape == graph().tensors[id].shape;
    };
    if (!shapes_ || (package_ && std::ranges::equal(*shapes_, graph().inputs, is_same))) return;
    // The program is repeated only where that is proved to give the same: if calibrating has made
    // it for one size, or if a backend refuses the larger one.
    const bool quantizes = source_->request.quantize != nullptr;
    if (quantizes && may_repeat()) return;
    Result<Package> sized =
        about("compiling it for the arrays' shapes", source_->compile({*shapes_}));
    if (!sized && !quantizes && may_repeat()) return;
    package_ = std::move(sized);
    fit_ = {};
  }

  Status load(Session& session) {
    if (!package_ && package_.error().cause == Cause::kNeedsValues &&
        source_->request.may_run_in_stages)
      return load_stages(session);
    TG_ASSIGN(Package package, std::move(package_));
    note_effects_of_options(package, options_);
    TG_ASSIGN(auto model, Model::load(std::move(package), options_.device));
    note_fallbacks(model->package(), options_.listener);
    TG_ASSIGN(session.context, Context::create(std::move(model), {options_.threads, fit_.batch}));
    session.request = {.group = fit_.group, .batch = fit_.batch};
    return {};
  }

 private:
  Graph& graph() { return package_->groups[fit_.group].graph; }

  data::ModelPorts model_ports() const {
    auto ports = data::ModelPorts::of(package_ ? package_->groups[0].graph : ports_.graph);
    ports.has_state = ports.has_state || ports_.has_state;
    for (size_t i = 0; i < ports.count(); ++i) {
      std::vector<Shape>& shapes = ports.shapes[i];
      if (source_ && source_->request.shapes.empty() &&
          ports_.graph.inputs.size() == ports.count()) {
        shapes = {ports_.graph.tensors[ports_.graph.inputs[i]].shape};
      }
      for (size_t group = 1; package_ && group < package_->groups.size(); ++group) {
        const Graph& own = package_->groups[group].graph;
        shapes.push_back(own.tensors[own.inputs[i]].shape);
      }
    }
    return ports;
  }

  bool may_repeat() {
    if (!package_ || fit_.batch == 1 || !graph().has_free_batch ||
        !source_->prove_independent_rows(graph()))
      return false;
    graph().has_independent_rows = true;
    package_->groups = {ShapeGroup(package_->groups[std::exchange(fit_.group, 0)])};
    return true;
  }

  Status load_stages(Session& session) {
    if (shapes_) source_->request.shapes = {*shapes_};
    source_->request.shapes.resize(std::min<size_t>(source_->request.shapes.size(), 1));
    TG_ASSIGN(auto model, make_flexible(*source_, options_.device, nullptr, true));
    ports_ = model->ports();
    for (size_t i = 0; i < ports_.graph.inputs.size(); ++i) {
      Tensor& input = ports_.graph.tensors[ports_.graph.inputs[i]];
      input.shape = ports_.default_shapes[i];
      if (input.shape.size() > kMaxRank) return check_shape(input.shape);
      if (std::ranges::any_of(input.shape, [](int64_t size) { return size < 0; }))
        return tl::unexpected(ask_for_shape(port_name(input), input.shape));
    }
    session.staged_ports = ports_.graph;
    TG_ASSIGN(session.staged, FlexibleContext::create(std::move(model), options_.threads));
    return {};
  }

  const Options& options_;
  std::optional<KeptSource> source_;
  Result<Package> package_;
  DeclaredPorts ports_;
  std::vector<InputFile> files_;
  std::optional<ShapeSet> shapes_;  // That the arrays ask for.
  Fit fit_;
};

}  // namespace

Result<CompileRequest> request_for(const Options& options, LayerErrors* errors) {
  CompileRequest request{.backends = options.backends,
                         .shapes = options.shapes,
                         .numerics = options.numerics,
                         .outputs = options.outputs,
                         .wants_int8_io = options.wants_int8_io,
                         .path = options.model,
                         .pins = options.pins,
                         .signature = options.signature,
                         .ties = options.ties,
                         .may_import_again = options.may_import_again,
                         // Quantizing needs the whole graph.
                         .may_run_in_stages = options.may_run_in_stages && !options.quantizes() &&
                                              !options.wants_int8_io};
  request.keeps_last_position = options.keeps_last_position;
  request.cache_limit = options.cache_limit;
  if (options.memory) request.memory = options.memory;
  if (options.prefers_npu) request.default_backends = defaults::on_npu();
  if (options.quantizes()) {
    request.quantize = [&options, errors](Graph& graph) {
      return quantize_graph(graph, options).map([&](const LayerErrors& own) {
        if (errors == nullptr) return options.listener.error_table(error_table(own));
        errors->insert(errors->end(), own.begin(), own.end());
      });
    };
  }
  if (options.target) {
    TG_ASSIGN(request.target, find_npu_target(*options.target));
  }
  if (options.arena_limit) {
    const std::optional<NpuTarget> limited =
        request.target ? compiler_of(request.target->family)
                             .with_arena_limit(*request.target, *options.arena_limit)
                       : std::nullopt;
    if (limited) request.target = limited;
    if (!limited && !options.is_for_split)
      return fail(Cause::kBadArgument,
                  TG_OPTION("arena-limit") " is for a split, or for an Ethos-U that " TG_OPTION(
                      "target") " names");
  }
  TG_ASSIGN(const Device* device, Device::at(options.device.value_or(0)));
  request.prefer(device->target());
  return request;
}

void note_effects_of_options(const Package& package, const Options& options) {
  const Listener& listener = options.listener;
  if (options.wants_int8_io) note_scales(package.groups[0].graph, listener);
  if (const Graph& graph = package.groups[0].graph;
      options.signature.empty() && graph.signatures.size() > 1) {
    listener.note(printable(fmt::format(
        "this is signature '{}' of '{}'; choose another from the source model with " TG_OPTION(
            "signature"),
        graph.signature, join(graph.signatures, "', '"))));
  }
  if (options.target && !package.lists(package.target.family)) {
    listener.note(
        TG_OPTION("target") " has no effect unless npu is among the backends; add " TG_OPTION(
            "backends npu,cpu"));
  }
}

void note_fallbacks(const Package& package, const Listener& listener) {
  constexpr int kMostNotes = 5;
  int count = 0;
  for (const Backend* backend : package.backends) {
    if (const Status present = backend->check_present(); !present)
      listener.note(
          fmt::format("{}: {}; its layers fall back", backend->name(), present.error().message));
  }
  const auto is_known_already = [](const Reason& reason) {
    return reason.kind == Reason::Kind::kAbsent || reason.kind == Reason::Kind::kPinned;
  };
  for (const ShapeGroup& group : package.groups) {
    const BackendList backends = backends_by_layer(group, package.backends[0]);
    for (size_t i = 0; i < backends.size(); ++i) {
      const Reasons& reasons = group.reasons[i];
      if (std::ranges::all_of(reasons, is_known_already) || ++count > kMostNotes) continue;
      listener.note(fmt::format("{} runs on {} ({})", describe(group.graph.layers[i]),
                                backends[i]->name(), printable(describe(reasons))));
    }
  }
  if (count > kMostNotes)
    listener.note(
        fmt::format("{} more layers fall back; `tegula inspect` lists them", count - kMostNotes));
}

Result<Package> open_package(const Options& given) {
  TG_ASSIGN(const Options options, with_source_quantized(given));
  TG_ASSIGN(const CompileRequest request, request_for(options));
  TG_ASSIGN(Package package, about(options.subject(), package_from(*options.model_bytes, request)));
  note_effects_of_options(package, options);
  return package;
}

Result<StoredModel> package_to_store(const Options& given, LayerErrors& errors) {
  TG_ASSIGN(Options options, with_source_quantized(given, &errors));
  options.may_run_in_stages = true;
  TG_ASSIGN(CompileRequest request, request_for(options, &errors));
  request.proves_rows = true;
  if (request.may_run_in_stages) request.memory->constants.keep_files();
  std::optional<KeptSource> source;
  Result<Package> package =
      about(options.subject(), package_from(*options.model_bytes, request, &source));
  const bool may_keep_source = source && request.may_run_in_stages;
  const bool runs_in_stages =
      may_keep_source && !package && package.error().cause == Cause::kNeedsValues;
  StoredModel stored;
  if (may_keep_source && (package || is_flexible(package.error()))) {
    TG_ASSIGN(DeclaredPorts ports, about(options.subject(), source->ports()));
    // The shape of a tied input is a state's, and fixes none of the others.
    const auto is_of_a_state = [&](const NamedShape& named) {
      return !request.ties.empty() && !named.name.empty() &&
             !find_named(ports.graph, ports.graph.inputs, named.name);
    };
    const bool is_free =
        has_free_inputs(ports) &&
        (request.shapes.empty() ||
         (request.shapes.size() == 1 && std::ranges::all_of(request.shapes[0], is_of_a_state)));
    if (runs_in_stages || (is_free && !needs_fixed_shapes(source->request, source->backends()))) {
      stored.ports = std::move(ports);
    } else if (!package && is_free) {
      package.error().message += "; a package for npu or mcu has fixed shapes";
    }
  }
  // Where a fixed program can stand in, libtegula_run and `split` have that.
  if (runs_in_stages) {
    KeptSource fixed = *source;
    fixed.request.may_run_in_stages = false;
    package = fixed.compile(fixed.request.shapes);
    // Stages cannot have a state of fixed size.
    if (!package && stored.ports->has_state && !stored.ports->cache) stored.ports.reset();
  }
  if (!package && stored.ports)
    package = Package{.backends = for_target(source->backends(), source->target()),
                      .target = source->target(),
                      .pins = source->request.pins};
  TG_ASSIGN(stored.package, std::move(package));
  if (stored.ports) {
    TG_ASSIGN(stored.package.source, source->packaged());
    stored.package.source->runs_in_stages = runs_in_stages;
    if (!runs_in_stages) stored.package.source->shapes.clear();
  }
  if (stored.package.groups.empty()) return stored;
  if (source && !stored.ports) keep_packed_labels(source->file, stored.package);
  note_effects_of_options(stored.package, options);
  stored.ports.reset();
  return stored;
}

Status Session::write_inputs(const data::Frame& files, const Options& options) const {
  TG_ASSIGN(const std::vector<Input> inputs,
            read_inputs(staged ? staged_ports : graph(), request.batch, files, options));
  const auto write_to = [&](auto& own) -> Status {
    TG_ASSIGN(const auto all, own.ports(PortKind::kInput));
    for (size_t i = 0; i < all.size(); ++i) TG_TRY(all[i].write(inputs[i].bytes));
    return {};
  };
  return staged ? write_to(*staged) : write_to(*context);
}

bool Session::uses_npu() const {
  if (staged) return staged->model().device().npu() != nullptr;
  return context->model().package().uses(context->model().package().target.family);
}

Result<std::vector<Tensor>> Session::results() const {
  const auto read_from = [&](auto& own, const auto& tensor_at) -> Result<std::vector<Tensor>> {
    TG_ASSIGN(const auto all, own.ports(PortKind::kOutput));

    std::vector<Tensor> tensors;
    for (size_t i = 0; i < all.size(); ++i) {
      Tensor& tensor = tensors.emplace_back(tensor_at(all[i], i));
      tensor.shape = with_batch(tensor.shape, request.batch);
      std::vector<uint8_t> bytes(tensor.bytes());
      TG_TRY(all[i].read(bytes));
      tensor.data = Bytes(std::move(bytes));
    }
    return tensors;
  };
  if (staged)
    return read_from(*staged,
                     [](const FlexiblePort& port, size_t /*index*/) { return port.tensor(); });
  return read_from(*context, [&](const TensorPort& /*port*/, size_t i) {
    return graph().tensors[graph().outputs[i]];
  });
}

Result<Session> open_session(const Options& given) {
  data::Frame files;
  const auto choose = [&](const data::ModelPorts& ports) -> Result<data::Frame> {
    TG_ASSIGN(files, only_frame(ports, given));
    return files;
  };
  TG_ASSIGN(Session session, load_session(given, choose));
  TG_TRY(session.write_inputs(files, given));
  return session;
}

Result<Session> load_session(const Options& given, const FrameChooser& choose) {
  const Stopwatch reading;
  TG_ASSIGN(const Options options, with_source_quantized(given));
  TG_ASSIGN(const CompileRequest request, request_for(options));
  Opening opening(options, request);
  TG_TRY(about(options.subject(), opening.check()));
  Session session{.model_bytes = *options.model_bytes,
                  .memory = options.memory,
                  .load_milliseconds = reading.milliseconds()};
  TG_TRY(opening.read_files(choose, session));
  const Stopwatch loading;
  opening.compile_for_arrays();
  TG_TRY(about(options.subject(), opening.load(session)));
  session.load_milliseconds += loading.milliseconds();
  return session;
}

}  // namespace tegula::toolchain
