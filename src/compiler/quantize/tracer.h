#pragma once

#include "backends/host_kernel.h"
#include "compiler/quantize/quantize.h"

namespace tegula::quantize {

/// Runs a graph on the processor, node by node. The graph must outlive it.
class Tracer {
 public:
  enum class Keeping : uint8_t { kEveryTensor, kWhatIsStillNeeded };
  /// Gets a node that has run, and where its first result is. It may change that result.
  using Observer = std::function<void(const Node&, uint8_t*)>;

  Tracer(const Graph& graph, const Workers& workers, Keeping keeping);

  /// States carry over from the run before.
  Status run(const Sample& sample, const Observer& after = {});
  void reset_states() { has_run_ = false; }

  /// After a run that kept every tensor: runs what follows from one tensor again, with other values
  /// in its place. What was kept stays as it is.
  Status run_changed(TensorId changed, std::span<const float> values, const Observer& after);

  std::span<const float> floats(TensorId id) const {
    return {reinterpret_cast<const float*>(places_[id]),
            static_cast<size_t>(graph_.tensors[id].elements())};
  }

 private:
  uint8_t* allocate(int64_t bytes);
  Status run_node(size_t index, const Frame& frame, const Observer& after) const;

  const Graph& graph_;
  const Workers& workers_;
  WeightStore weights_;
  std::vector<HostKernel> kernels_;
  std::vector<ZeroedBytes> memory_;
  // By tensor. Tensors that are not needed at the same time share their places in the arena.
  std::vector<uint8_t*> places_, places_in_arena_;
  std::vector<uint8_t*> scratch_;
  bool has_run_ = false;
};

}  // namespace tegula::quantize
