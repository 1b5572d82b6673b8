#include "backends/host_executable.h"

#include <chrono>

namespace tegula {
namespace {

class HostExecutable final : public Executable {
 public:
  HostExecutable(const Graph& graph, int64_t first_node, std::vector<HostKernel> kernels)
      : graph_(graph), first_node_(first_node), kernels_(std::move(kernels)) {}

  Status run(const Frame& frame, Measurement* measurement) const override {
    using Clock = std::chrono::steady_clock;
    for (size_t i = 0; i < kernels_.size(); ++i) {
      if (frame.stop.is_raised()) return frame.stop.reason();
      const Clock::time_point start = measurement != nullptr ? Clock::now() : Clock::time_point();
      kernels_[i].run(frame);
      if (measurement != nullptr) {
        const std::chrono::duration<double, std::milli> took = Clock::now() - start;
        measurement->node_milliseconds.push_back(took.count());
      }
      if (frame.fault != nullptr) {
        const Layer& layer = graph_.layers[graph_.nodes[first_node_ + i].layer];
        return fail(Cause::kBadArgument, "{}: {}", describe(layer), frame.fault);
      }
    }
    return {};
  }

 private:
  const Graph& graph_;
  int64_t first_node_;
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
  return {std::make_unique<HostExecutable>(graph, nodes.begin, std::move(kernels)), scratch_bytes};
}

}  // namespace tegula
