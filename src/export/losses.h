#pragma once

#include <functional>
#include <map>
#include <set>

#include "graph/graph.h"

namespace tegula::exporting {

/// Collects the layers that a format cannot express, or cannot express exactly.
class Losses {
 public:
  explicit Losses(const Graph& graph) : graph_(graph) {}

  /// Runs `write`, which writes nodes of that layer. It gives false if that refuses.
  bool attempt(LayerId layer, const std::function<void()>& write);
  /// For the layer that is being written.
  void inexact(const std::string& reason) { inexact_[reason].insert(layer_); }

  Status check(std::string_view format) const;
  std::vector<std::string> inexact_layers() const { return lines_of(inexact_); }

 private:
  using ByReason = std::map<std::string, std::set<LayerId>>;
  std::vector<std::string> lines_of(const ByReason& reasons) const;

  const Graph& graph_;
  LayerId layer_ = 0;
  ByReason refused_;
  ByReason inexact_;
};

/// For a primitive that no exporter writes.
std::string_view why_inexpressible(const Primitive& op);

}  // namespace tegula::exporting
