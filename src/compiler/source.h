#pragma once

#include <functional>

#include "backends/registry/defaults.h"
#include "compiler/passes.h"
#include "compiler/pins.h"
#include "import/options.h"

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
  std::function<Status(Graph&)> quantize;  ///< If set, it gets each shape group's graph.
  /// Lets the package repeat its program on a larger batch, where that is right. It takes several
  /// more imports.
  bool proves_rows = false;
  std::shared_ptr<SourceMemory> memory = std::make_shared<SourceMemory>();
  /// If false, only a source with a free batch can be imported again with this `memory`. Weights
  /// that the passes replace are then freed at once.
  bool may_import_again = true;

  /// Makes the defaults those for an NPU of that target, unless it is null.
  void prefer(const NpuTarget* npu) {
    if (npu == nullptr) return;
    default_backends = defaults::on_npu();
    default_target = npu;
  }
};

/// By the importer that the content calls for. The graph has been through no pass.
Result<Graph> import_model(const Bytes& file, const ImportOptions& options);

/// What the passes may do to a model in that format.
Folding folding_for(const Bytes& file);

/// Of a graph that the request made from that source. The error says why the proof fails.
Status prove_independent_rows(const Bytes& file, const CompileRequest& request, const Graph& graph);

/// A source model compiled, or a package as it is unless the request differs from it.
/// The file's content decides which it is. Where a request for at most one shape group fails for
/// want of a free size, `unsized` is filled.
Result<Package> package_from(const Bytes& file, const CompileRequest& request,
                             std::optional<DeclaredPorts>* unsized = nullptr);

}  // namespace tegula
