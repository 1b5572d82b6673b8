#pragma once

#include "backends/mcu/program.h"
#include "plan/steps.h"

namespace tegula::mcu {

/// A model as the planner's steps, with each node whole and on its fastest kernel.
struct Tasks {
  Steps steps;
  std::vector<Action> actions;                 ///< By step.
  std::vector<const Node*> nodes;              ///< By step; null unless it is one node.
  std::vector<std::optional<size_t>> buffers;  ///< By tensor.
  std::vector<TensorId> tensors;  ///< By buffer: the graph's tensor that it first holds.

  /// Also sets the program's outputs and what it has of state. The program must outlive it.
  Tasks(const ShapeGroup& group, Program& program);

  /// `leads` may be shorter than `ids`.
  std::vector<Step::Read> reads_of(std::span<const TensorId> ids,
                                   std::span<const std::optional<int64_t>> leads) const;

 private:
  size_t add_buffer(TensorId id, TensorId like);
  void add_step(Step step, Action action, const Node* node = nullptr);
  void add_node(const Node& node, Program& program);
  void add_partition(const Partition& partition, Border border);
  TensorId add_output(TensorId id);

  const Graph& graph_;
};

}  // namespace tegula::mcu
