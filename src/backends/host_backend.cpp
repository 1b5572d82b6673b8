#include "backends/host_backend.h"

#include "backends/host_executable.h"
#include "graph/loops.h"

namespace tegula {
namespace {

class HostLoader final : public Loader {
 public:
  HostLoader(const HostBackend& backend, WeightStore& store) : backend_(backend), store_(store) {}

  Result<LoadedPartition> load(const PartitionView& view) override {
    // Making one may read the whole graph, so a graph's partitions share it.
    if (std::exchange(graph_, &view.graph) != &view.graph) {
      TG_ASSIGN(maker_, backend_.kernel_maker(view.graph));
      loops_ = loops_of(view.graph);
    }
    const Interval nodes = view.nodes();
    std::vector<Interval> loops;
    for (const Interval loop : loops_) {
      if (!loop.overlaps(nodes)) continue;
      if (loop.begin < nodes.begin || loop.end > nodes.end)
        return fail("a loop leaves its partition");
      loops.push_back(loop);
    }
    std::vector<HostKernel> kernels(nodes.size());
    std::vector<JoinedKernel> joined;
    auto composite = view.composites.begin();
    for (int64_t i = nodes.begin; i < nodes.end;) {
      HostKernel& kernel = kernels[i - nodes.begin];
      if (composite == view.composites.end() || (*composite)->nodes.begin != i) {
        kernel = maker_->prepare(view.graph.nodes[i++], store_);
        continue;
      }
      kernel = maker_->prepare_whole(**composite);
      joined.push_back({(*composite)->nodes, INT64_MAX, kernel});
      i = (*composite++)->nodes.end;
    }
    std::ranges::move(maker_->join(view, kernels), std::back_inserter(joined));
    return load_on_host(view.graph, nodes.begin, std::move(kernels), std::move(joined), loops);
  }

 private:
  const HostBackend& backend_;
  WeightStore& store_;
  const Graph* graph_ = nullptr;
  std::unique_ptr<KernelMaker> maker_;
  std::vector<Interval> loops_;
};

}  // namespace

Result<std::unique_ptr<Loader>> HostBackend::loader(const LoadRequest& request) const {
  return std::make_unique<HostLoader>(*this, request.weights);
}

Result<std::vector<Bytes>> HostBackend::evaluate(const Graph& graph, const Node& node) const {
  std::vector<uint8_t*> tensors(graph.tensors.size());
  for (const TensorId id : node.inputs)
    tensors[id] = const_cast<uint8_t*>(graph.tensors[id].data.data());
  std::vector<Bytes> results;
  for (const TensorId id : node.outputs)
    results.push_back(
        make_bytes(graph.tensors[id].bytes(), [&](uint8_t* to) { tensors[id] = to; }));

  WeightStore store(WeightStore::Mode::kPack);
  TG_ASSIGN(const auto maker, kernel_maker(graph));
  const HostKernel kernel = maker->prepare(node, store);
  const ZeroedBytes scratch(kernel.scratch_bytes);
  const std::array areas = {scratch.data()};
  const Workers workers(1);
  const StopSignal never;
  const Frame frame{tensors, {}, areas, 0, workers, never};
  kernel.run(frame);
  if (frame.fault != nullptr) return fail("{}", frame.fault);
  return results;
}

}  // namespace tegula
