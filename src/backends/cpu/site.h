#pragma once

#include "backends/host_kernel.h"
#include "kernels/kernels.h"

namespace tegula::cpu {

/// What one node's kernel is made from.
struct Site {
  const Graph& graph;
  const Node& node;
  WeightStore& store;
  const kernels::KernelSet& set;
  bool keeps_float_bits;  ///< Functions and sums of floats must round as `reference` does.

  const Tensor& input(size_t i = 0) const { return graph.input(node, i); }
  const Tensor& output() const { return graph.output(node); }
};

/// A product that may pass any integer's range, as an estimate of cycles.
inline int64_t estimate(int64_t items, int64_t cycles_each) {
  return static_cast<int64_t>(
      std::min(1e15, static_cast<double>(items) * static_cast<double>(cycles_each)));
}

}  // namespace tegula::cpu
