#include "compiler/quantize/tracer.h"

#include "backends/registry/defaults.h"

namespace tegula::quantize {

Tracer::Tracer(const Graph& graph, const Workers& workers)
    : graph_(graph), workers_(workers), weights_(WeightStore::Mode::kPack) {
  // Kernels may read a vector past the end.
  const auto allocate = [&](int64_t bytes) {
    return memory_.emplace_back(bytes + ZeroedBytes::kAlignment).data();
  };
  for (const Tensor& tensor : graph.tensors) {
    places_.push_back(tensor.is_constant() ? const_cast<uint8_t*>(tensor.data.data())
                                           : allocate(tensor.bytes()));
  }
  int64_t scratch_bytes = 0;
  const std::vector<const HostBackend*> backends = defaults::complete_on_host();
  std::vector<Result<std::unique_ptr<KernelMaker>>> makers;
  for (const HostBackend* backend : backends) makers.push_back(backend->kernel_maker(graph));
  for (const Node& node : graph.nodes) {
    size_t chosen = 0;
    while (!makers[chosen] || !backends[chosen]->check(graph, node)) ++chosen;
    kernels_.push_back((*makers[chosen])->prepare(node, weights_));
    scratch_bytes = std::max(scratch_bytes, kernels_.back().scratch_bytes);
  }
  for (int worker = 0; worker < workers.count(); ++worker)
    scratch_.push_back(allocate(scratch_bytes));
}

Status Tracer::run(const Sample& sample, const std::function<void(const Node&)>& after) {
  for (size_t i = 0; i < graph_.inputs.size(); ++i)
    std::ranges::copy(sample[i].span(), places_[graph_.inputs[i]]);
  for (const State& state : graph_.states) {
    std::copy_n(has_run_ ? places_[state.next] : state.initial.data(), state.initial.size(),
                places_[state.current]);
  }
  has_run_ = true;
  const StopSignal never;
  const Frame frame{places_, {}, scratch_, 0, workers_, never};
  for (size_t i = 0; i < kernels_.size(); ++i) {
    kernels_[i].run(frame);
    if (frame.fault != nullptr)
      return fail("{}: {}", describe(graph_.layers[graph_.nodes[i].layer]), frame.fault);
    if (after) after(graph_.nodes[i]);
  }
  return {};
}

}  // namespace tegula::quantize
