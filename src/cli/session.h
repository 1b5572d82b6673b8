#pragma once

#include "cli/quantizing.h"
#include "runtime/context.h"

namespace tegula::cli {

/// To standard error, which is free even when standard output is JSON.
void note(std::string_view text);

void note_fallbacks(const Package& package);

/// The errors of quantizing go to standard error.
Result<Package> open_package(const Options& options);

/// The same, with what a package needs once its source is gone.
Result<Package> package_to_store(const Options& options, LayerErrors& errors);

/// A context that holds the command line's inputs, and the request that runs them.
struct Session {
  std::unique_ptr<Context> context;
  Request request;
  double load_milliseconds = 0;

  const Graph& graph() const { return context->model().graph(request.group); }
  Status run() const { return context->run(request); }

  /// After a run: the outputs with their values as data, and the batch in their shapes.
  Result<std::vector<Tensor>> results() const;
};

/// The shapes of the arrays choose the shape group and the batch. With no input files, the inputs
/// are random.
Result<Session> open_session(const Options& options);

}  // namespace tegula::cli
