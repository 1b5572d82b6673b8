#include "toolchain/session.h"

#include "backends/registry/registry.h"
#include "base/text.h"
#include "graph/port_name.h"
#include "io/npy.h"
#include "package_file/format.h"
#include "toolchain/inputs.h"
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

// With `errors`, it is to be stored.
Result<Package> package_for(const Options& given, LayerErrors* errors) {
  TG_ASSIGN(const Options options, with_model_read(given));
  TG_ASSIGN(CompileRequest request, request_for(options, errors));
  request.proves_rows = errors != nullptr;
  const Bytes& file = *options.model_bytes;
  TG_ASSIGN(Package package, about(options.subject(), package_from(file, request)));
  note_effects_of_options(package, options);
  return package;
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

// Where the source leaves its batch open, it is compiled for the arrays. The program is repeated
// only where that is proved to give the same: if calibrating has made it for one size, or if a
// backend refuses the larger one.
Status compile_for_arrays(const Bytes& file, CompileRequest request,
                          std::span<const InputFile> files, Package& package, Fit& fit) {
  Graph& graph = package.groups[fit.group].graph;
  if (!graph.has_free_batch || is_package(file.span())) return {};
  const std::optional<ShapeSet> shapes = with_rows_of(files, graph, fit.batch);
  if (!shapes) return {};
  const auto may_repeat = [&] {
    if (fit.batch == 1 || !prove_independent_rows(file, request, graph)) return false;
    graph.has_independent_rows = true;
    package.groups = {ShapeGroup(package.groups[std::exchange(fit.group, 0)])};
    return true;
  };
  if (request.quantize && may_repeat()) return {};
  request.shapes = {*shapes};
  Result<Package> sized = package_from(file, request);
  if (!sized) {
    if (!request.quantize && may_repeat()) return {};
    return about("compiling it for the arrays' shapes", Status(tl::unexpected(sized.error())));
  }
  package = std::move(*sized);
  fit = {};
  return {};
}

// Also reads the input files. Where the source has free sizes, their arrays give them to `request`.
Result<Package> package_for_inputs(const Options& options, CompileRequest& request,
                                   std::vector<InputFile>& files) {
  std::optional<DeclaredPorts> unsized;
  Result<Package> package = package_from(*options.model_bytes, request, &unsized);
  if (!package && !unsized) return about(options.subject(), std::move(package));
  TG_ASSIGN(files, read_input_files(unsized ? unsized->graph : package->groups[0].graph, options));
  if (const auto shapes =
          unsized ? shapes_from_arrays(unsized->graph, files, options.input_options.layout)
                  : std::nullopt) {
    request.shapes = {*shapes};
    package =
        about("compiling it for the arrays' shapes", package_from(*options.model_bytes, request));
  }
  return about(options.subject(), std::move(package));
}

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
                         .may_import_again = options.may_import_again};
  if (options.memory) request.memory = options.memory;
  if (options.prefers_npu) request.default_backends = defaults::on_npu();
  if (options.quantizes) {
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
  TG_ASSIGN(const Device* device, Device::at(options.device.value_or(0)));
  request.prefer(device->target());
  return request;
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

Result<Package> open_package(const Options& options) { return package_for(options, nullptr); }

Result<Package> package_to_store(const Options& options, LayerErrors& errors) {
  return package_for(options, &errors);
}

Result<std::vector<Tensor>> Session::results() const {
  TG_ASSIGN(const std::span<TensorPort> ports, context->ports(PortKind::kOutput));
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < ports.size(); ++i) {
    Tensor& tensor = tensors.emplace_back(graph().tensors[graph().outputs[i]]);
    tensor.shape = with_batch(tensor.shape, request.batch);
    std::vector<uint8_t> bytes(tensor.bytes());
    TG_TRY(ports[i].read(bytes));
    tensor.data = Bytes(std::move(bytes));
  }
  return tensors;
}

Result<Session> open_session(const Options& given) {
  const Stopwatch opening;
  TG_ASSIGN(const Options options, with_model_read(given));
  const Bytes& file = *options.model_bytes;
  TG_ASSIGN(CompileRequest request, request_for(options));
  std::vector<InputFile> files;
  TG_ASSIGN(Package package, package_for_inputs(options, request, files));
  Session session{
      .model_bytes = file, .memory = options.memory, .load_milliseconds = opening.milliseconds()};
  note_effects_of_options(package, options);

  Fit fit = fit_of(package, files, options.input_options.layout);
  const Stopwatch loading;
  TG_TRY(about(options.subject(), compile_for_arrays(file, request, files, package, fit)));
  TG_ASSIGN(auto model, about(options.subject(), Model::load(std::move(package), options.device)));
  note_fallbacks(model->package(), options.listener);
  TG_ASSIGN(
      session.context,
      about(options.subject(), Context::create(std::move(model), {options.threads, fit.batch})));
  session.load_milliseconds += loading.milliseconds();
  session.request = {.group = fit.group, .batch = fit.batch};
  TG_TRY(write_inputs(*session.context, fit, files, options));
  return session;
}

}  // namespace tegula::toolchain
