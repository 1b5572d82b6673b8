#include "compiler/quantize/tracer.h"

#include "backends/registry/defaults.h"
#include "plan/arena.h"

namespace tegula::quantize {

Tracer::Tracer(const Graph& graph, const Workers& workers, Keeping keeping)
    : graph_(graph),
      workers_(workers),
      weights_(WeightStore::Mode::kPack),
      places_(graph.tensors.size()),
      places_in_arena_(graph.tensors.size()) {
  const std::vector<int64_t> last = last_uses(graph);
  std::vector<Allocation> lives(graph.tensors.size());
  for (int64_t i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const TensorId id : graph.nodes[i].outputs)
      lives[id] = {graph.tensors[id].bytes(), {i, std::max(last[id], i) + 1}};
  }
  const ArenaPlan plan = plan_arena(lives, ZeroedBytes::kAlignment);
  uint8_t* const arena = allocate(plan.bytes);
  for (size_t id = 0; id < lives.size(); ++id) places_in_arena_[id] = arena + plan.offsets[id];

  for (const TensorId id : graph.inputs) places_[id] = allocate(graph.tensors[id].bytes());
  for (const State& state : graph.states)
    places_[state.current] = allocate(graph.tensors[state.current].bytes());
  int64_t scratch_bytes = 0;
  const std::vector<const HostBackend*> backends = defaults::complete_on_host();
  std::vector<Result<std::unique_ptr<KernelMaker>>> makers;
  for (const HostBackend* backend : backends) makers.push_back(backend->kernel_maker(graph));
  for (const Node& node : graph.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      // A convolution's kernel packs its weights, and asking for them here would keep them twice.
      const Tensor& input = graph.input(node, i);
      if (input.is_constant() && !(i == 1 && std::holds_alternative<Convolution>(node.op)))
        places_[node.inputs[i]] = const_cast<uint8_t*>(input.data.data());
    }
    for (const TensorId id : node.outputs) {
      places_[id] = keeping != Keeping::kEveryTensor ? places_in_arena_[id]
                    : std::holds_alternative<Reshape>(node.op)
                        ? places_[node.inputs[0]]
                        : allocate(graph.tensors[id].bytes());
    }
    size_t chosen = 0;
    while (!makers[chosen] || !backends[chosen]->check(graph, node)) ++chosen;
    kernels_.push_back((*makers[chosen])->prepare(node, weights_));
    scratch_bytes = std::max(scratch_bytes, kernels_.back().scratch_bytes);
  }
  for (int worker = 0; worker < workers.count(); ++worker)
    scratch_.push_back(allocate(scratch_bytes));
}

// Kernels may read a vector past the end.
uint8_t* Tracer::allocate(int64_t bytes) {
  return memory_.emplace_back(bytes + ZeroedBytes::kAlignment).data();
}

Status Tracer::run_node(size_t index, const Frame& frame, const Observer& after) const {
  const Node& node = graph_.nodes[index];
  uint8_t* const result = frame.tensors[node.outputs[0]];
  if (result != frame.tensors[node.inputs[0]]) kernels_[index].run(frame);
  if (frame.fault != nullptr)
    return fail("{}: {}", describe(graph_.layers[node.layer]), frame.fault);
  if (after) after(node, result);
  return {};
}

Status Tracer::run(const Sample& sample, const Observer& after) {
  // One state's next value may be another's current one, or an input.
  std::vector<std::vector<uint8_t>> values;
  for (const State& state : graph_.states) {
    const uint8_t* from = has_run_ ? places_[state.next] : state.initial.data();
    values.emplace_back(from, from + state.initial.size());
  }
  for (size_t i = 0; i < values.size(); ++i)
    std::ranges::copy(values[i], places_[graph_.states[i].current]);
  for (size_t i = 0; i < graph_.inputs.size(); ++i)
    std::ranges::copy(sample[i].span(), places_[graph_.inputs[i]]);
  has_run_ = true;
  const StopSignal never;
  const Frame frame{places_, {}, scratch_, 0, workers_, never};
  for (size_t i = 0; i < kernels_.size(); ++i) TG_TRY(run_node(i, frame, after));
  return {};
}

Status Tracer::run_changed(TensorId changed, std::span<const float> values, const Observer& after) {
  const ZeroedBytes own(static_cast<int64_t>(values.size_bytes()) + ZeroedBytes::kAlignment);
  std::memcpy(own.data(), values.data(), values.size_bytes());
  std::vector<uint8_t*> places = places_;
  places[changed] = own.data();
  const StopSignal never;
  const Frame frame{places, {}, scratch_, 0, workers_, never};
  for (size_t i = 0; i < kernels_.size(); ++i) {
    const Node& node = graph_.nodes[i];
    if (node.outputs[0] == changed) after(node, own.data());
    if (std::ranges::all_of(node.inputs, [&](TensorId id) { return places[id] == places_[id]; }))
      continue;
    for (const TensorId id : node.outputs) places[id] = places_in_arena_[id];
    TG_TRY(run_node(i, frame, after));
  }
  return {};
}

}  // namespace tegula::quantize
