#pragma once

#include "backends/host_kernel.h"

/// The primitives whose plain loops are also their fast form, so that `reference` and `cpu` share
/// them. Like all of `cpu`, they allocate nothing when they run.
namespace tegula::plain {

HostKernel prepare(const Bitwise& op, const Graph& graph, const Node& node);
HostKernel prepare(const Convert& op, const Graph& graph, const Node& node);
HostKernel prepare(const Detection& op, const Graph& graph, const Node& node);
HostKernel prepare(const EthosProgram& op, const Graph& graph, const Node& node);
HostKernel prepare(const FixedFunction& op, const Graph& graph, const Node& node);
HostKernel prepare(const Float64& op, const Graph& graph, const Node& node);
HostKernel prepare(const Gather& op, const Graph& graph, const Node& node);
HostKernel prepare(const L2Normalize& op, const Graph& graph, const Node& node);
HostKernel prepare(const Lookup& op, const Graph& graph, const Node& node);
HostKernel prepare(const NormalizeRows& op, const Graph& graph, const Node& node);
HostKernel prepare(const Random& op, const Graph& graph, const Node& node);
HostKernel prepare(const Recode& op, const Graph& graph, const Node& node);
HostKernel prepare(const Reshape& op, const Graph& graph, const Node& node);
HostKernel prepare(const Resize& op, const Graph& graph, const Node& node);
HostKernel prepare(const Rotate& op, const Graph& graph, const Node& node);
HostKernel prepare(const RowQuantize& op, const Graph& graph, const Node& node);
HostKernel prepare(const Scatter& op, const Graph& graph, const Node& node);
HostKernel prepare(const Select& op, const Graph& graph, const Node& node);
HostKernel prepare(const Softmax& op, const Graph& graph, const Node& node);
HostKernel prepare(const StoreKeys& op, const Graph& graph, const Node& node);
HostKernel prepare(const Suppress& op, const Graph& graph, const Node& node);
HostKernel prepare(const TopK& op, const Graph& graph, const Node& node);
HostKernel prepare(const Unary& op, const Graph& graph, const Node& node);

/// For the composite too.
HostKernel normalization(Normalization op, const Graph& graph, std::span<const TensorId> inputs,
                         TensorId output);

// A `HostLoop` does the work of these.
inline HostKernel prepare(const LoopBegin& /*op*/, const Graph& /*graph*/, const Node& /*node*/) {
  return {};
}
inline HostKernel prepare(const LoopEnd& /*op*/, const Graph& /*graph*/, const Node& /*node*/) {
  return {};
}

template <typename Op>
concept Shared = requires(const Op& op, const Graph& graph, const Node& node) {
  plain::prepare(op, graph, node);
};

/// A kernel that calls `visit(in, out, count)` for shares of the node's first input and its output.
template <typename In, typename Out, typename Visit>
HostKernel elementwise(const Graph& graph, const Node& node, int64_t cycles_per_value,
                       Visit visit) {
  return by_elements(graph, node, graph.output(node).elements() * cycles_per_value,
                     [from = node.inputs[0], visit](const InputRows& input, Interval share,
                                                    uint8_t* out, uint8_t* /*scratch*/) {
                       visit(input.of<In>(from, share.begin), reinterpret_cast<Out*>(out),
                             share.size());
                     });
}

/// The same for each row of the last axis. `count` is the input row's length.
template <typename In, typename Out, typename Visit>
HostKernel by_rows(const Graph& graph, const Node& node, int64_t cycles_per_value, Visit visit) {
  const int64_t depth = graph.input(node).channels();
  const int64_t rows = graph.input(node).elements() / depth;
  const auto run = [=, &node, out_depth = graph.output(node).channels()](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    for (int64_t row = share.begin; row < share.end; ++row) {
      visit(frame.input<In>(node) + row * depth, frame.output<Out>(node) + row * out_depth, depth);
    }
  };
  return shared_kernel(rows, rows * depth * cycles_per_value, run);
}

}  // namespace tegula::plain
