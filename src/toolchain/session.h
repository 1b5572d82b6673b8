#pragma once

#include "compiler/source.h"
#include "runtime/context.h"
#include "toolchain/quantizing.h"

namespace tegula::toolchain {

void note_fallbacks(const Package& package, const Listener& listener);

/// The errors of quantizing go to `errors`, or else to the listener. A request that quantizes
/// refers to the options, which must outlive it.
Result<CompileRequest> request_for(const Options& options, LayerErrors* errors = nullptr);

Result<Package> open_package(const Options& options);

/// The same, with what a package needs once its source is gone.
Result<Package> package_to_store(const Options& options, LayerErrors& errors);

/// A context that holds the options' inputs, and the request that runs them.
struct Session {
  std::unique_ptr<Context> context;
  Request request;
  Bytes model_bytes;
  std::shared_ptr<SourceMemory> memory;
  double load_milliseconds = 0;

  const Graph& graph() const { return context->model().graph(request.group); }
  Status run() const { return context->run(request); }

  /// After a run: the outputs with their values as data, and the batch in their shapes.
  Result<std::vector<Tensor>> results() const;
};

/// The shapes of the arrays choose the shape group and the batch. With no input files, the inputs
/// are random.
Result<Session> open_session(const Options& given);

}  // namespace tegula::toolchain
