#include "compiler/source.h"

#include "backends/registry/registry.h"
#include "base/text.h"
#include "compiler/compiler.h"
#include "compiler/independent_rows.h"
#include "compiler/passes.h"
#include "import/onnx/import.h"
#include "import/openvino/import.h"
#include "import/recognize.h"
#include "import/tflite/import.h"
#include "package_file/format.h"

namespace tegula {
namespace {

Status rewrite(Graph& graph, const CompileRequest& request, Folding folding) {
  return run_passes(graph, {folding, request.quantize, request.wants_int8_io},
                    request.memory->constants);
}

ImportOptions options_for(const CompileRequest& request, ShapeSet shapes) {
  return {std::move(shapes), request.numerics.value_or(Numerics::kTflite),
          request.outputs,   request.path,
          request.signature, request.memory};
}

Result<Package> compile_source(const Bytes& file, CompileRequest request,
                               std::optional<DeclaredPorts>* unsized) {
  if (request.shapes.empty()) request.shapes.emplace_back();
  std::vector<Graph> graphs;
  for (const ShapeSet& shapes : request.shapes) {
    ImportOptions options = options_for(request, shapes);
    if (request.shapes.size() == 1) options.unsized = unsized;
    TG_ASSIGN(Graph graph, import_model(file, options));
    if (request.proves_rows && graph.has_free_batch) {
      const Status proof = prove_independent_rows(file, request, graph);
      graph.has_independent_rows = proof.has_value();
      if (!proof) graph.why_rows_depend = proof.error().message;
    }
    if (!request.may_import_again && !graph.has_free_batch && &shapes == &request.shapes.back())
      request.memory->constants.release_stored();
    TG_TRY(rewrite(graph, request, folding_for(file)));
    graphs.push_back(std::move(graph));
  }
  const NpuTarget target = request.target                      ? *request.target
                           : request.default_target != nullptr ? *request.default_target
                                                               : defaults::target();
  return place_and_compile(std::move(graphs), request.backends.value_or(request.default_backends),
                           target, request.pins);
}

// For what only a source can change.
Status check_fixed_choices(const Graph& graph, const CompileRequest& request) {
  if (request.numerics.value_or(graph.numerics) != graph.numerics) {
    return fail(Cause::kBadArgument, "the package has {} numerics; compile the source model for {}",
                name_of(graph.numerics), name_of(*request.numerics));
  }
  if (!request.outputs.empty()) {
    return fail(Cause::kBadArgument,
                "a package's outputs are fixed; compile the source model with them");
  }
  if (!request.signature.empty() && request.signature != graph.signature) {
    return fail(Cause::kBadArgument,
                "the package does not hold signature '{}'; compile the source model with it",
                printable(request.signature));
  }
  return {};
}

Result<ShapeGroup> group_with(const Package& package, const ShapeSet& shapes) {
  std::vector<std::string> known;
  for (const ShapeGroup& group : package.groups) {
    std::vector<Tensor> inputs;
    for (const TensorId id : group.graph.inputs) inputs.push_back(group.graph.tensors[id]);
    TG_ASSIGN(const auto wanted, shapes_by_input(inputs, shapes));
    std::vector<std::string> own;
    bool matches = true;
    for (size_t i = 0; i < inputs.size(); ++i) {
      matches = matches && (!wanted[i] || *wanted[i] == inputs[i].shape);
      own.push_back(to_string(inputs[i].shape));
    }
    if (matches) return group;
    known.push_back(join(own, ","));
  }
  return fail(Cause::kBadArgument,
              "the package has no shape group with those shapes, only {}; compile the source model "
              "with this " TG_OPTION("shape"),
              join(known, " and "));
}

}  // namespace

Result<Graph> import_model(const Bytes& file, const ImportOptions& options) {
  if (tflite::is_tflite(file.span())) return tflite::import(file, options);
  const bool is_onnx = onnx::is_onnx(file.span());
  if (!is_onnx && !openvino::is_ir(file.span())) {
    const bool may_be_weights = options.path.ends_with(".bin") || options.path.ends_with("data");
    return fail("{}{}", explain_unreadable_model(file.span()),
                may_be_weights ? ". If these are weights, name the .xml or .onnx beside them" : "");
  }
  if (options.numerics != Numerics::kTflite) {
    return fail(Cause::kBadArgument,
                TG_OPTION("numerics") " is for TFLite and Circle models; leave it out");
  }
  if (!options.signature.empty()) return tl::unexpected(no_such_signature(options.signature, {}));
  return (is_onnx ? onnx::import : openvino::import)(file, options);
}

// TFLite's reference kernels define how floats round too. The other formats leave that open.
Folding folding_for(const Bytes& file) {
  return tflite::is_tflite(file.span()) ? Folding::kClamps : Folding::kArithmetic;
}

Status prove_independent_rows(const Bytes& file, const CompileRequest& request,
                              const Graph& graph) {
  return prove_independent_rows(graph, [&](const ShapeSet& shapes, importing::SizeTrace& trace) {
    ImportOptions options = options_for(request, shapes);
    options.size_trace = &trace;
    return import_model(file, options);
  });
}

Result<Package> package_from(const Bytes& file, const CompileRequest& request,
                             std::optional<DeclaredPorts>* unsized) {
  if (!is_package(file.span())) return compile_source(file, request, unsized);
  TG_ASSIGN(Package package, read_package(file, &request.memory->constants));
  TG_TRY(check_fixed_choices(package.groups[0].graph, request));
  if (!request.shapes.empty()) {
    std::vector<ShapeGroup> chosen;
    for (const ShapeSet& shapes : request.shapes) {
      TG_ASSIGN(chosen.emplace_back(), group_with(package, shapes));
    }
    package.groups = std::move(chosen);
  }
  const BackendList backends =
      for_target(request.backends.value_or(package.backends), package.target);
  if (backends == package.backends && !request.wants_int8_io && !request.quantize &&
      request.pins.empty() && (!request.target || *request.target == package.target)) {
    return package;
  }
  TG_ASSIGN(const NpuTarget own, target_of(package));
  // `reference` alone is asked for to have something to compare the other backends with.
  std::vector<Pin> pins =
      backends == defaults::reference_alone() ? std::vector<Pin>() : package.pins;
  std::vector<Graph> graphs;
  for (ShapeGroup& group : package.groups) {
    TG_TRY(rewrite(group.graph, request, Folding::kNone));
    drop_pins_of_removed_layers(pins, group.graph);
    graphs.push_back(std::move(group.graph));
  }
  pins.insert(pins.end(), request.pins.begin(), request.pins.end());
  return place_and_compile(std::move(graphs), backends, request.target.value_or(own), pins);
}

}  // namespace tegula
