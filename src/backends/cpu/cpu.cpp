#include "backends/cpu/cpu.h"

#include "backends/cpu/ops/ops.h"
#include "backends/plain/ops.h"
#include "base/text.h"

namespace tegula::cpu {
namespace {

// There, a float's last bit can decide a byte, which must be the same on every backend.
bool quantizes_computed_floats(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const auto* convert = std::get_if<Convert>(&node.op);
    return convert != nullptr && convert->quantizes() &&
           std::ranges::count(graph.inputs, node.inputs[0]) == 0;
  });
}

}  // namespace

Status check_instruction_set() {
  if (kernels::named_kernels() != nullptr) return {};
  std::string names;
  for (const kernels::KernelSet& set : kernels::available_kernels()) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", set.name);
  }
  return fail(Cause::kWrongDevice, "TEGULA_ISA is '{}', but this processor runs only {}",
              printable(std::getenv("TEGULA_ISA")), names);
}

Status check(const Graph& graph, const Node& node) {
  const auto* convolution = std::get_if<Convolution>(&node.op);
  return convolution != nullptr ? check(*convolution, graph, node) : Status();
}

PrepareKernel preparer(const Graph& whole) {
  return [keeps_float_bits = quantizes_computed_floats(whole), &set = kernels::best_kernels()](
             const Graph& graph, const Node& node, WeightStore& store) {
    const Job job{graph, node, store, set, keeps_float_bits};
    return std::visit(
        [&](const auto& op) {
          if constexpr (requires { cpu::prepare(op, job); }) {
            return cpu::prepare(op, job);
          } else {
            return plain::prepare(op, graph, node);
          }
        },
        node.op);
  };
}

}  // namespace tegula::cpu
