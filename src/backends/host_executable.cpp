#include "backends/host_executable.h"

#include <chrono>

namespace tegula {
namespace {

class HostExecutable final : public Executable {
 public:
  explicit HostExecutable(std::vector<HostKernel> kernels) : kernels_(std::move(kernels)) {}

  Status run(const Frame& frame, Measurement* measurement) const override {
    for (const HostKernel& kernel : kernels_) {
      if (frame.stop.is_raised()) return frame.stop.reason();
      if (measurement == nullptr) {
        kernel.run(frame);
        continue;
      }
      const auto start = std::chrono::steady_clock::now();
      kernel.run(frame);
      const std::chrono::duration<double, std::milli> took =
          std::chrono::steady_clock::now() - start;
      measurement->node_milliseconds.push_back(took.count());
    }
    return {};
  }

 private:
  std::vector<HostKernel> kernels_;
};

}  // namespace

HostProgram load_on_host(const Graph& graph, Interval nodes, PrepareKernel prepare,
                         WeightStore& store) {
  std::vector<HostKernel> kernels;
  int64_t scratch_bytes = 0;
  for (int64_t i = nodes.begin; i < nodes.end; ++i) {
    kernels.push_back(prepare(graph, graph.nodes[i], store));
    scratch_bytes = std::max(scratch_bytes, kernels.back().scratch_bytes);
  }
  return {std::make_unique<HostExecutable>(std::move(kernels)), scratch_bytes};
}

HostKernel prepare_reshape(const Graph& graph, const Node& node) {
  return {[&node, bytes = graph.output(node).bytes()](const Frame& frame) {
    if (frame.output(node) != frame.input(node)) {
      std::memcpy(frame.output(node), frame.input(node), bytes);
    }
  }};
}

}  // namespace tegula
