#include "backends/cpu/cpu.h"

#include "backends/cpu/bands.h"
#include "backends/cpu/ops/ops.h"
#include "backends/plain/ops.h"
#include "base/text.h"

namespace tegula::cpu {
namespace {

// A quantized model gives the same bytes on every backend, even where it goes through floats or
// ends in them.
bool mixes_floats_and_quantized(const Graph& graph) {
  std::vector<bool> is_input(graph.tensors.size());
  for (const TensorId id : graph.inputs) is_input[id] = true;
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const auto* convert = std::get_if<Convert>(&node.op);
    if (convert == nullptr) return false;
    if (convert->kind == Convert::Kind::kDequantize) return !graph.input(node).is_constant();
    return convert->quantizes() && !is_input[node.inputs[0]];
  });
}

Status check_instruction_set() {
  if (kernels::named_kernels() != nullptr) return {};
  std::string names;
  for (const kernels::KernelSet& set : kernels::available_kernels()) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", set.name);
  }
  return fail(Cause::kWrongDevice, "TEGULA_ISA is '{}', but this processor runs only {}",
              printable(std::getenv("TEGULA_ISA")), names);
}

class CpuKernels final : public KernelMaker {
 public:
  explicit CpuKernels(const Graph& graph)
      : graph_(graph),
        set_(kernels::best_kernels()),
        keeps_float_bits_(mixes_floats_and_quantized(graph)) {}

  HostKernel prepare(const Node& node, WeightStore& store) const override {
    const Site site{graph_, node, store, set_, keeps_float_bits_};
    return std::visit(
        [&](const auto& op) {
          if constexpr (requires { cpu::prepare(op, site); }) {
            return cpu::prepare(op, site);
          } else {
            return plain::prepare(op, graph_, node);
          }
        },
        node.op);
  }

  HostKernel prepare_whole(const Composite& composite) const override {
    return normalization(graph_, composite, set_);
  }

  std::vector<JoinedKernel> join(const PartitionView& view,
                                 std::span<const HostKernel> kernels) const override {
    std::vector<JoinedKernel> joined;
    for (const Interval run : banded_runs(graph_, view.nodes(), *view.last_uses)) {
      joined.push_back(
          join_in_bands(graph_, run, kernels.subspan(run.begin - view.nodes().begin, run.size())));
    }
    return joined;
  }

 private:
  const Graph& graph_;
  const kernels::KernelSet& set_;
  bool keeps_float_bits_;
};

class CpuBackend final : public HostBackend {
 public:
  constexpr CpuBackend() : HostBackend({"cpu"}) {}

  Status check(const Graph& graph, const Node& node) const override {
    const auto* convolution = std::get_if<Convolution>(&node.op);
    return convolution != nullptr ? cpu::check(*convolution, graph, node) : Status();
  }

  // Its sums of rows do not round as those of `reference` do.
  std::vector<const Composite*> claim(const Graph& graph) const override {
    std::vector<const Composite*> claimed;
    if (mixes_floats_and_quantized(graph)) return claimed;
    for (const Composite& composite : graph.composites) {
      const Interval nodes = composite.nodes;
      // A band may join a convolution to its neighbours, and only a damaged package has one here.
      const bool has_convolution = std::any_of(
          &graph.nodes[nodes.begin], graph.nodes.data() + nodes.end,
          [](const Node& node) { return std::holds_alternative<Convolution>(node.op); });
      if (std::holds_alternative<Normalization>(composite.op) && !has_convolution)
        claimed.push_back(&composite);
    }
    return claimed;
  }

  std::vector<Lifetime> extended_lifetimes(const PartitionView& view) const override {
    std::vector<Lifetime> lifetimes;
    for (const Interval run : banded_runs(view.graph, view.nodes(), *view.last_uses))
      lifetimes.push_back({view.graph.nodes[run.begin].inputs[0], run});
    return lifetimes;
  }

  Result<std::unique_ptr<KernelMaker>> kernel_maker(const Graph& graph) const override {
    TG_TRY(check_instruction_set());
    return std::make_unique<CpuKernels>(graph);
  }
};

}  // namespace

const Backend& run_half() {
  static constexpr CpuBackend kHalf;
  return kHalf;
}

}  // namespace tegula::cpu
