#pragma once

#include "backends/host_kernel.h"
#include "compiler/quantize/quantize.h"

namespace tegula::quantize {

/// Runs a graph on the processor, and keeps every tensor. The graph must outlive it.
class Tracer {
 public:
  Tracer(const Graph& graph, const Workers& workers);

  /// States carry over from the run before. `after` may change the node's output.
  Status run(const Sample& sample, const std::function<void(const Node&)>& after = {});

  template <typename T>
  std::span<T> values(TensorId id) const {
    return {reinterpret_cast<T*>(places_[id]), static_cast<size_t>(graph_.tensors[id].elements())};
  }

 private:
  const Graph& graph_;
  const Workers& workers_;
  WeightStore weights_;
  std::vector<HostKernel> kernels_;
  std::vector<ZeroedBytes> memory_;
  std::vector<uint8_t*> places_;
  std::vector<uint8_t*> scratch_;
  bool has_run_ = false;
};

}  // namespace tegula::quantize
