#pragma once

#include <memory>

#include "backends/stop_signal.h"
#include "backends/workers.h"
#include "graph/graph.h"

// What every backend gives the runtime.
namespace tegula {

/// What a backend keeps for one partition in each context.
struct PartitionState {
  virtual ~PartitionState() = default;
};

/// The memory and threads of one context, for one run.
struct Frame {
  /// By TensorId. Constants must not be written. A product's weights are not here: its kernel
  /// takes them from the graph.
  std::span<uint8_t* const> tensors;
  /// By TensorId: where an input or output lies in the NPU's memory, or 0 if it is on the host.
  std::span<const uint32_t> device_addresses;
  std::span<uint8_t* const> scratch;  ///< One area per worker.
  uint32_t device_scratch;
  const Workers& workers;
  const StopSignal& stop;
  mutable const char* fault = nullptr;  ///< Set by a host kernel whose input values are invalid.
  PartitionState* state = nullptr;      ///< Of the partition that is running.
  /// Counts the context's runs and the rounds of their loops, so that each gets new random numbers.
  mutable uint64_t draw = 0;

  template <typename T = int8_t>
  const T* input(const Node& node, size_t i = 0) const {
    return reinterpret_cast<const T*>(tensors[node.inputs[i]]);
  }
  template <typename T = int8_t>
  T* output(const Node& node, size_t i = 0) const {
    return reinterpret_cast<T*>(tensors[node.outputs[i]]);
  }
};

/// What one run of a partition cost. A backend fills the members that apply to it.
struct Measurement {
  std::vector<double> node_milliseconds;
  /// By node: the node whose time includes its work. Empty if each has its own.
  std::vector<int64_t> timed_with;
  std::vector<uint8_t> device_counters;  ///< As an NPU gave them, for its backend to read.
  double upload_milliseconds = 0;
  double download_milliseconds = 0;
};

/// A loaded partition. It is immutable, and so shared by contexts. The graph must outlive it.
class Executable {
 public:
  virtual ~Executable() = default;

  virtual Result<std::unique_ptr<PartitionState>> make_state() const { return nullptr; }

  /// `measurement` is null unless the run is profiled.
  virtual Status run(const Frame& frame, Measurement* measurement) const = 0;
};

}  // namespace tegula
