#include "backends/reference/reference.h"

#include "backends/plain/ops.h"
#include "backends/reference/ops/ops.h"

namespace tegula::reference {

HostKernel prepare(const Graph& graph, const Node& node, WeightStore& /*store*/) {
  return std::visit(
      [&]<typename Op>(const Op& op) {
        if constexpr (plain::Shared<Op>) {
          return plain::prepare(op, graph, node);
        } else {
          return HostKernel{
              [&op, &graph, &node](const Frame& frame) { run(op, graph, node, frame); }};
        }
      },
      node.op);
}

Result<Bytes> evaluate(const Graph& graph, const Node& node) {
  std::vector<uint8_t> result(graph.output(node).bytes());
  std::vector<uint8_t*> tensors(graph.tensors.size());
  for (const TensorId id : node.inputs)
    tensors[id] = const_cast<uint8_t*>(graph.tensors[id].data.data());
  tensors[node.outputs[0]] = result.data();

  WeightStore unused(WeightStore::Mode::kCount);
  const HostKernel kernel = prepare(graph, node, unused);
  const ZeroedBytes scratch(kernel.scratch_bytes);
  const std::array areas = {scratch.data()};
  const Workers workers(1);
  const StopSignal never;
  const Frame frame{tensors, {}, areas, 0, workers, never};
  kernel.run(frame);
  if (frame.fault != nullptr) return fail("{}", frame.fault);
  return Bytes(std::move(result));
}

}  // namespace tegula::reference
