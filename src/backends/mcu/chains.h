#pragma once

#include "backends/mcu/program.h"
#include "plan/stripes.h"

namespace tegula::mcu {

/// In multiply-accumulates, or their worth. It only ranks plans.
double estimated_work(const Graph& graph, const Node& node);

/// Whether it makes one image, each of whose rows needs only some rows of its inputs.
bool runs_in_stripes(const Graph& graph, const Node& node);

/// Such nodes, of which only the last has an output that others read, as stripes of one height. The
/// graph must outlive it.
class StripedChain {
 public:
  /// `kernel_scratch` is the most that one of them needs when it runs whole.
  StripedChain(const Graph& graph, std::vector<const Node*> nodes, int64_t height,
               int64_t kernel_scratch);

  /// The tensors that it reads from outside, and for each how its output may overlap that.
  const std::vector<TensorId>& inputs() const { return inputs_; }
  const std::vector<std::optional<int64_t>>& leads() const { return leads_; }

  /// With its line buffers.
  int64_t scratch_bytes() const { return scratch_bytes_; }
  double extra_work() const;

  std::vector<Action> actions() const;

 private:
  Argument place_of(size_t map, int64_t offset) const;

  const Graph& graph_;
  std::vector<const Node*> nodes_;
  Chain chain_;
  std::vector<TensorId> tensors_;  // By map.
  StripePlan plan_;
  std::vector<int64_t> buffer_offsets_;  // By map, in the scratch.
  std::vector<TensorId> inputs_;
  std::vector<std::optional<int64_t>> leads_;
  int64_t scratch_bytes_ = 0;
};

}  // namespace tegula::mcu
