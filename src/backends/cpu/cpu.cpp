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
  return [keeps_float_bits = mixes_floats_and_quantized(whole), &set = kernels::best_kernels()](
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

HostProgram load(const Graph& graph, Interval nodes, std::span<const int64_t> last_uses,
                 const PrepareKernel& prepare, WeightStore& store) {
  std::vector<HostKernel> kernels = prepare_nodes(graph, nodes, prepare, store);
  std::vector<JoinedKernel> joined;
  for (const Interval run : banded_runs(graph, nodes, last_uses)) {
    joined.push_back(
        join_in_bands(graph, run, std::span(kernels).subspan(run.begin - nodes.begin, run.size())));
  }
  return load_on_host(graph, nodes.begin, std::move(kernels), std::move(joined));
}

}  // namespace tegula::cpu
