#include "backends/reference/reference.h"

#include "backends/plain/ops.h"
#include "backends/reference/ops/ops.h"

namespace tegula::reference {
namespace {

class ReferenceKernels final : public KernelMaker {
 public:
  explicit ReferenceKernels(const Graph& graph) : graph_(graph) {}

  HostKernel prepare(const Node& node, WeightStore& /*store*/) const override {
    return std::visit(
        [&]<typename Op>(const Op& op) {
          if constexpr (plain::Shared<Op>) {
            return plain::prepare(op, graph_, node);
          } else {
            return HostKernel{
                [&op, &graph = graph_, &node](const Frame& frame) { run(op, graph, node, frame); }};
          }
        },
        node.op);
  }

 private:
  const Graph& graph_;
};

class ReferenceBackend final : public HostBackend {
 public:
  constexpr ReferenceBackend() : HostBackend({"reference"}) {}

  Result<std::unique_ptr<KernelMaker>> kernel_maker(const Graph& graph) const override {
    return std::make_unique<ReferenceKernels>(graph);
  }
};

}  // namespace

const Backend& run_half() {
  static constexpr ReferenceBackend kHalf;
  return kHalf;
}

}  // namespace tegula::reference
