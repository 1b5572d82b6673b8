#pragma once

#include "compiler/source.h"
#include "data/frame_reader.h"
#include "runtime/flexible_context.h"
#include "toolchain/quantizing.h"

namespace tegula::toolchain {

void note_effects_of_options(const Package& package, const Options& options);
void note_fallbacks(const Package& package, const Listener& listener);

/// The errors of quantizing go to `errors`, or else to the listener. A request that quantizes
/// refers to the options, which must outlive it.
Result<CompileRequest> request_for(const Options& options, LayerErrors* errors = nullptr);

Result<Package> open_package(const Options& given);

/// A package with what it needs once its source file is gone.
struct StoredModel {
  Package package;
  std::optional<DeclaredPorts> ports;  ///< If it has no shape group.
};
Result<StoredModel> package_to_store(const Options& given, LayerErrors& errors);

/// A context that holds the options' inputs, and the request that runs them.
struct Session {
  std::unique_ptr<Context> context;
  std::unique_ptr<FlexibleContext> staged;  ///< In its place, for a model that runs in stages.
  Request request;
  Bytes model_bytes;  ///< Empty for one stage of a model.
  std::shared_ptr<SourceMemory> memory;
  double load_milliseconds = 0;
  data::ModelPorts ports;
  Graph staged_ports;  ///< With the shapes that `staged` has been given.
  Bytes source_file;   ///< Empty for a package that does not hold its source.

  const Graph& graph() const { return context->model().graph(request.group); }
  Status run() const { return staged ? staged->run(request) : context->run(request); }
  Result<Profile> profile(ProfileRows rows) const {
    return staged ? staged->profile(rows) : context->profile(rows);
  }
  Status reset_state() const { return staged ? staged->reset_state() : context->reset_state(); }
  /// With no files, the inputs are random.
  Status write_inputs(const data::Frame& files, const Options& options) const;
  bool uses_npu() const;
  /// After a run: the outputs with their values as data, and the batch in their shapes.
  Result<std::vector<Tensor>> results() const;
};

/// The shapes of the arrays choose the shape group and the batch. With no input files, the inputs
/// are random.
Result<Session> open_session(const Options& given);

/// The same for the files that `choose` gives once the model's ports are known, but it writes no
/// inputs.
using FrameChooser = std::function<Result<data::Frame>(const data::ModelPorts&)>;
Result<Session> load_session(const Options& given, const FrameChooser& choose);

}  // namespace tegula::toolchain
