#include "compiler/source.h"

#include "base/text.h"
#include "compiler/compiler.h"
#include "compiler/passes.h"
#include "import/onnx/import.h"
#include "import/openvino/import.h"
#include "import/recognize.h"
#include "import/tflite/import.h"
#include "package/format.h"
#include "target/devices.h"
#include "target/target_file.h"

namespace tegula {
namespace {

Status rewrite(Graph& graph, const CompileRequest& request) {
  if (request.quantize) TG_TRY(request.quantize(graph));
  if (request.wants_int8_io) strip_wrappers(graph);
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
              "with this --shape",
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
    return fail(Cause::kBadArgument, "--numerics is for TFLite and Circle models; leave it out");
  }
  TG_ASSIGN(Graph graph, (is_onnx ? onnx::import : openvino::import)(file, options));
  fold_into_producers(graph);
  return graph;
}

Result<Package> package_from(const Bytes& file, const CompileRequest& request) {
  std::vector<Graph> graphs;
  if (!is_package(file.span())) {
    for (size_t i = 0; i < std::max<size_t>(request.shapes.size(), 1); ++i) {
      const ImportOptions options{request.shapes.empty() ? ShapeSet() : request.shapes[i],
                                  request.numerics.value_or(Numerics::kTflite), request.outputs,
                                  request.path, request.signature};
      TG_ASSIGN(graphs.emplace_back(), import_model(file, options));
      TG_TRY(rewrite(graphs.back(), request));
    }
    return compile(std::move(graphs), request.backends.value_or(request.default_backends),
                   request.target.value_or(request.default_target != nullptr
                                               ? *request.default_target
                                               : *built_in_target(kDefaultTarget)),
                   request.pins);
  }
  TG_ASSIGN(Package package, read_package(file));
  const Numerics numerics = package.groups[0].graph.numerics;
  if (request.numerics.value_or(numerics) != numerics) {
    return fail(Cause::kBadArgument, "the package has {} numerics; compile the source model for {}",
                name_of(numerics), name_of(*request.numerics));
  }
  if (!request.outputs.empty()) {
    return fail(Cause::kBadArgument,
                "a package's outputs are fixed; compile the source model with them");
  }
  if (!request.shapes.empty()) {
    std::vector<ShapeGroup> chosen;
    for (const ShapeSet& shapes : request.shapes) {
      TG_ASSIGN(chosen.emplace_back(), group_with(package, shapes));
    }
    package.groups = std::move(chosen);
  }
  const std::vector<Backend> backends = request.backends.value_or(package.backends);
  if (backends == package.backends && !request.wants_int8_io && !request.quantize &&
      request.pins.empty() &&
      (!request.target || to_json(*request.target, Sources::kOmit) == package.target)) {
    return package;
  }
  TG_ASSIGN(const Target own, about("the package's target", parse_target(package.target)));
  for (ShapeGroup& group : package.groups) {
    TG_TRY(rewrite(group.graph, request));
    graphs.push_back(std::move(group.graph));
  }
  return compile(std::move(graphs), backends, request.target.value_or(own), request.pins);
}

}  // namespace tegula
