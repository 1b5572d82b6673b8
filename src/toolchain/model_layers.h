#pragma once

#include "toolchain/session.h"
#include "verify/capture.h"

namespace tegula::toolchain {

/// A session's model and inputs, to be run again with every layer's output in view.
class ModelLayers {
 public:
  static Result<ModelLayers> of(const Options& options, const Session& session);

  const Graph& graph() const { return graph_; }
  const verify::Feed& feed() const { return feed_; }
  const Listener& listener() const { return options_.listener; }
  bool has_source() const { return has_source_; }

  /// With the batch in their shapes, and their values as data.
  std::vector<Tensor> inputs() const;

  verify::Compile compiler(BackendList backends) const;

  /// The same model with state, run that many times in a row. Each step after the first has the
  /// inputs' elements moved on by one more place, so that the steps differ.
  ModelLayers over_steps(int64_t steps) const;

  /// The same model under other rounding rules. It needs the source.
  Result<ModelLayers> with_numerics(Numerics numerics) const;

  /// Of the layers whose outputs the graph holds.
  Result<verify::Capture> capture(BackendList backends) const;

  /// Adds the layers that were fused or folded away, as far as the source model gives them.
  void add_vanished(verify::Capture& capture, const BackendList& backends) const;

 private:
  ModelLayers() = default;

  Result<Package> reopen(Options options, BackendList backends) const;
  Result<std::vector<Tensor>> run_to(std::span<const LayerId> layers, BackendList backends) const;
  void add_from_source(verify::Capture& capture, std::span<const LayerId> layers,
                       const BackendList& backends) const;

  Options options_;
  Graph graph_;
  NpuTarget target_;
  verify::Feed feed_;
  bool has_source_ = false;
};

}  // namespace tegula::toolchain
