#include "cli/session.h"

#include "backends/opencl/opencl.h"
#include "base/file.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/stopwatch.h"
#include "compiler/source.h"
#include "package/format.h"
#include "target/target_file.h"

namespace tegula::cli {
namespace {

Result<Package> package_of(const Bytes& file, const Options& options,
                           LayerErrors* errors = nullptr) {
  CompileRequest request{.backends = options.backends,
                         .shapes = options.shapes,
                         .numerics = options.numerics,
                         .outputs = options.outputs,
                         .wants_int8_io = options.wants_int8_io,
                         .path = options.model,
                         .pins = options.pins,
                         .signature = options.signature};
  if (options.prefers_npu) request.default_backends = {Backend::kNpu, Backend::kCpu};
  if (options.calibration) {
    request.quantize = [&](Graph& graph) {
      return quantize_graph(graph, options).map([&](const LayerErrors& own) {
        if (errors == nullptr) return fmt::print(stderr, "{}", error_table(own));
        errors->insert(errors->end(), own.begin(), own.end());
      });
    };
  }
  if (options.target) {
    TG_ASSIGN(request.target, find_target(*options.target));
  }
  TG_ASSIGN(const Device* device, Device::at(options.device.value_or(0)));
  request.prefer(device->target());
  return about(options.model, package_from(file, request));
}

void note_scales(const Graph& graph) {
  for (const auto* ids : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ids) {
      const Tensor& tensor = graph.tensors[id];
      const std::string subject =
          fmt::format("{} '{}'", ids == &graph.inputs ? "input" : "output", printable(tensor.name));
      note(tensor.type == DType::kInt8
               ? fmt::format("{} is int8 with scale {} and zero point {}", subject, tensor.scale,
                             tensor.zero_point)
               : fmt::format("{} stays {}: no layer of its own converts it to or from int8",
                             subject, name_of(tensor.type)));
    }
  }
}

void note_effects_of_options(const Package& package, const Options& options) {
  if (options.wants_int8_io) note_scales(package.groups[0].graph);
  if (options.target && !package.lists(Backend::kNpu)) {
    note("--target has no effect unless npu is among the backends; add --backends npu,cpu");
  }
}

// Where the source leaves its batch open, it is compiled for the inputs' batch. That fails if it
// has a batch of 1 written into some layer, and the program is then repeated instead.
void compile_for_batch(const Bytes& file, Options options, Package& package, Fit& fit) {
  const Graph& graph = package.groups[fit.group].graph;
  if (fit.batch == 1 || !graph.has_free_batch || options.calibration || is_package(file.span()))
    return;
  options.shapes.assign(1, {});
  for (const TensorId id : graph.inputs) {
    options.shapes[0].push_back({"", with_batch(graph.tensors[id].shape, fit.batch)});
  }
  if (Result<Package> batched = package_of(file, options)) {
    package = std::move(*batched);
    fit = {};
  }
}

}  // namespace

void note(std::string_view text) { print_message("note", text); }

void note_fallbacks(const Package& package) {
  constexpr int kMostNotes = 5;
  int count = 0;
  std::string absence;
  if (package.lists(Backend::kOpenCl) && !opencl::chosen_device()) {
    absence = "opencl: " + opencl::chosen_device().error().message;
    note(absence + "; its layers fall back");
  }
  for (const ShapeGroup& group : package.groups) {
    const std::vector<Backend> backends = backends_by_layer(group, package.backends[0]);
    for (size_t i = 0; i < backends.size(); ++i) {
      const std::string& reason = group.reasons[i];
      if (reason.empty() || reason == absence || reason == kPinnedReason || ++count > kMostNotes)
        continue;
      note(fmt::format("{} runs on {} ({})", describe(group.graph.layers[i]), name_of(backends[i]),
                       printable(reason)));
    }
  }
  if (count > kMostNotes)
    note(fmt::format("{} more layers fall back; `tegula inspect` lists them", count - kMostNotes));
}

Result<Package> open_package(const Options& options, LayerErrors* errors) {
  TG_ASSIGN(const Bytes file, map_file(options.model));
  TG_ASSIGN(Package package, package_of(file, options, errors));
  note_effects_of_options(package, options);
  return package;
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

Result<Session> open_session(const Options& options) {
  const Stopwatch opening;
  TG_ASSIGN(const Bytes file, map_file(options.model));
  TG_ASSIGN(Package package, package_of(file, options));
  Session session{.load_milliseconds = opening.milliseconds()};
  note_effects_of_options(package, options);

  TG_ASSIGN(const std::vector<InputFile> files,
            read_input_files(package.groups[0].graph, options.inputs));
  Fit fit = fit_of(package, files, options.input_options.layout);
  const Stopwatch loading;
  compile_for_batch(file, options, package, fit);
  TG_ASSIGN(auto model, about(options.model, Model::load(std::move(package), options.device)));
  note_fallbacks(model->package());
  TG_ASSIGN(session.context,
            about(options.model, Context::create(std::move(model), {options.threads, fit.batch})));
  session.load_milliseconds += loading.milliseconds();
  session.request = {.group = fit.group, .batch = fit.batch};
  TG_TRY(write_inputs(*session.context, fit, files, options));
  return session;
}

}  // namespace tegula::cli
