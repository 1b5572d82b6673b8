#pragma once

#include <functional>

#include "backends/registry/defaults.h"
#include "compiler/passes.h"
#include "compiler/pins.h"
#include "import/source_model.h"

namespace tegula {

/// What the user asked for, over what a package was compiled with or else the defaults.
struct CompileRequest {
  std::optional<BackendList> backends;
  std::optional<NpuTarget> target;
  BackendList default_backends = defaults::on_host();
  /// One per shape group. Of a package, they choose among the groups that it has.
  std::vector<ShapeSet> shapes;
  std::optional<Numerics> numerics;
  std::vector<std::string> outputs;  ///< Tensors of a source model to stop at.
  bool wants_int8_io = false;
  const NpuTarget* default_target = nullptr;
  std::string path;  ///< Of the file, for weights that lie beside it. Empty for one in memory.
  std::vector<Pin> pins;
  std::string signature;                   ///< Empty for the model's default.
  std::vector<std::string> ties;           ///< Of outputs to inputs, as state_ties.h has them.
  ShapeSet state_shapes;                   ///< Beside any that `shapes` gives for tied inputs.
  std::function<Status(Graph&)> quantize;  ///< If set, it gets each shape group's graph.
  /// Lets the package repeat its program on a larger batch, where that is right. It takes several
  /// more imports.
  bool proves_rows = false;
  std::shared_ptr<SourceMemory> memory = std::make_shared<SourceMemory>();
  /// If false, only a source with sizes that are still free can be imported again with this
  /// `memory`. Weights that the passes replace are then freed at once.
  bool may_import_again = true;
  bool may_run_in_stages = false;  ///< As in `Freedom`.
  bool is_for_export = false;
  bool keeps_last_position = false;
  std::optional<int64_t> cache_limit;

  /// As in `PassOptions`.
  bool is_for_host() const;

  /// Makes the defaults those for an NPU of that target, unless it is null.
  void prefer(const NpuTarget* npu) {
    if (npu == nullptr) return;
    default_backends = defaults::on_npu();
    default_target = npu;
  }
};

/// A source model and what is asked of it, to be compiled for any shapes.
struct KeptSource {
  Bytes file;
  CompileRequest request;
  std::shared_ptr<const SourceModel> model;

  BackendList backends() const { return request.backends.value_or(request.default_backends); }
  NpuTarget target() const;
  importing::Freedom freedom() const;
  /// With the request's shapes, if it has one set.
  Result<DeclaredPorts> ports() const;

  /// A shape group for each set. With none, there is one of the default shapes.
  Result<Package> compile(std::vector<ShapeSet> shapes) const;
  /// For a source with a cache, in one of the forms that `ImportOptions` has.
  Result<Package> compile_with_cache(ShapeSet shapes, int64_t room,
                                     std::vector<Shape> cache_shapes) const;
  /// For a graph that has been through no pass, and may lack the layers that pins name.
  Result<Package> compile_stage(Graph graph) const;
  /// Of a graph that was made from it. The error says why the proof fails.
  Status prove_independent_rows(const Graph& graph) const;
  /// Its pool must have kept the files.
  Result<PackagedSource> packaged() const;
};

/// By the importer that the content calls for.
OpenedSource open_source(const Bytes& file, const ImportOptions& options);

/// The same, and a graph of it that has been through no pass.
Result<Graph> import_model(const Bytes& file, const ImportOptions& options);

/// What the passes may do to a model in that format.
Folding folding_for(const Bytes& file);

/// A source model compiled, or a package as it is unless the request differs from it.
/// The file's content decides which it is. `source` gets the source model, or the one in the
/// package, even if this then fails.
Result<Package> package_from(const Bytes& file, const CompileRequest& request,
                             std::optional<KeptSource>* source = nullptr);

/// Whether a flexible context can run what failed to compile with that error.
inline bool is_flexible(const Error& error) {
  return is_one_of(error.cause, {Cause::kNeedsSizes, Cause::kNeedsValues});
}

}  // namespace tegula
