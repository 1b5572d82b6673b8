#pragma once

#include "backends/backend.h"
#include "backends/host_kernel.h"

namespace tegula {

/// Makes the kernels of one graph, which must outlive them.
class KernelMaker {
 public:
  virtual ~KernelMaker() = default;

  /// For a node that has passed the backend's check. It packs the node's weights.
  virtual HostKernel prepare(const Node& node, WeightStore& store) const = 0;

  /// Only for a composite that the backend has claimed.
  virtual HostKernel prepare_whole(const Composite& /*composite*/) const { std::abort(); }

  /// Kernels that each do several nodes' work. `kernels` are those of the partition's nodes.
  virtual std::vector<JoinedKernel> join(const PartitionView& /*view*/,
                                         std::span<const HostKernel> /*kernels*/) const {
    return {};
  }
};

/// A backend that runs one kernel after another on the host's processor.
class HostBackend : public Backend {
 public:
  virtual Result<std::unique_ptr<KernelMaker>> kernel_maker(const Graph& graph) const = 0;

  Result<std::unique_ptr<Loader>> loader(const LoadRequest& request) const final;

  /// The outputs of a node whose inputs are all constants.
  Result<std::vector<Bytes>> evaluate(const Graph& graph, const Node& node) const;

 protected:
  using Backend::Backend;
  ~HostBackend() = default;
};

}  // namespace tegula
