#include "backends/cpu/cpu.h"

#include "backends/cpu/bands.h"
#include "backends/cpu/ops/ops.h"
#include "backends/cpu/row_products.h"
#include "backends/exactness.h"
#include "backends/plain/ops.h"
#include "base/text.h"

namespace tegula::cpu {
namespace {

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
      : graph_(graph), set_(kernels::best_kernels()), is_exact_(exact_tensors(graph)) {}

  HostKernel prepare(const Node& node, WeightStore& store) const override {
    const Site site{graph_, node, store, set_, is_exact_[node.outputs[0]]};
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
    if (const auto* op = std::get_if<Normalization>(&composite.op))
      return plain::normalization(*op, graph_, composite.inputs, composite.output);
    if (std::holds_alternative<RunningSum>(composite.op)) return running_sum(graph_, composite);
    return weighted_rows(graph_, composite);
  }

  std::vector<JoinedKernel> join(const PartitionView& view,
                                 std::span<const HostKernel> kernels) const override {
    std::vector<JoinedKernel> joined;
    for (const Interval run : banded_runs(view)) {
      joined.push_back(
          join_in_bands(graph_, run, kernels.subspan(run.begin - view.nodes().begin, run.size())));
    }
    for (const Interval pair : row_products(view)) joined.push_back(join_row_product(graph_, pair));
    return joined;
  }

 private:
  const Graph& graph_;
  const kernels::KernelSet& set_;
  std::vector<bool> is_exact_;
};

class CpuBackend final : public HostBackend {
 public:
  constexpr CpuBackend() : HostBackend({"cpu"}) {}

  Status check(const Graph& graph, const Node& node) const override {
    const auto* convolution = std::get_if<Convolution>(&node.op);
    return convolution != nullptr ? cpu::check(*convolution, graph, node) : Status();
  }

  // Only the weighted rows' sums round as those of `reference` do.
  std::vector<const Composite*> claim(const Graph& graph) const override {
    std::vector<const Composite*> claimed;
    const std::vector<bool> is_exact = exact_tensors(graph);
    for (const Composite& composite : graph.composites) {
      if (std::holds_alternative<WeightedRows>(composite.op) ||
          (!std::holds_alternative<Attention>(composite.op) && !is_exact[composite.output]))
        claimed.push_back(&composite);
    }
    return claimed;
  }

  std::vector<Lifetime> extended_lifetimes(const PartitionView& view) const override {
    std::vector<Lifetime> lifetimes;
    for (const Interval run : banded_runs(view)) {
      for (int64_t i = run.begin; i < run.end; ++i) {
        for (const TensorId id : view.graph.nodes[i].inputs) {
          const bool is_in_band = i > run.begin && id == view.graph.nodes[i - 1].outputs[0];
          if (!is_in_band && !view.graph.tensors[id].is_constant()) lifetimes.push_back({id, run});
        }
      }
    }
    for (const Interval pair : row_products(view))
      lifetimes.push_back({view.graph.nodes[pair.begin].inputs[0], pair});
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
