#include "backends/opencl/units.h"

#include <algorithm>

#include "backends/exactness.h"
#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

// Each step is repeated for each of a tile's vectors, and its arguments count against a kernel's.
constexpr int64_t kMostSteps = 4;

// Whether a change in the last bits of its operands stays that small. `tegula tune` compares float
// sums within a tolerance, which a rounding or a comparison after them would break.
bool is_smooth(const Graph& graph, const Node& node) {
  if (const auto* binary = std::get_if<Binary>(&node.op)) {
    using enum Binary::Kind;
    return is_one_of(binary->kind, {kAdd, kSubtract, kMultiply, kPrelu, kMaximum, kMinimum}) ||
           (binary->kind == kDivide && graph.input(node, 1).is_constant());
  }
  if (const auto* unary = std::get_if<Unary>(&node.op)) {
    using enum Unary::Kind;
    return is_one_of(unary->kind, {kIdentity, kAbs, kTanh, kLogistic, kElu, kGelu, kGeluByTanh,
                                   kHardSwish, kErf, kSwish});
  }
  return std::holds_alternative<Reshape>(node.op);
}

// The end of the longest unit that starts with that node.
int64_t end_of_unit(const PartitionView& view, int64_t first, int64_t limit) {
  const Graph& graph = view.graph;
  const Node& head = graph.nodes[first];
  const bool is_product =
      std::holds_alternative<Convolution>(head.op) || std::holds_alternative<MatMul>(head.op);
  if (!is_product && !is_step(head)) return first + 1;
  const bool sums_floats = is_product && graph.output(head).type == DType::kFloat32;
  int64_t end = first + 1;
  int64_t steps = is_product ? 0 : 1;
  int64_t last_inner_use = 0;
  std::vector<TensorId> values = {head.outputs[0]};
  for (int64_t next = first + 1; next < limit; ++next) {
    const Node& node = graph.nodes[next];
    const bool is_reshape = std::holds_alternative<Reshape>(node.op);
    // A lookup's second input is its table.
    const std::span operands(node.inputs.data(),
                             std::holds_alternative<Lookup>(node.op) ? 1 : node.inputs.size());
    if ((!is_reshape && (!is_step(node) || ++steps > kMostSteps)) ||
        std::ranges::find_first_of(operands, values) == operands.end() ||
        graph.output(node).elements() != graph.output(head).elements() ||
        (sums_floats && !is_smooth(graph, node))) {
      break;
    }
    last_inner_use = std::max(last_inner_use, (*view.last_uses)[values.back()]);
    values.push_back(node.outputs[0]);
    if (last_inner_use <= next && !is_reshape) end = next + 1;
  }
  return end;
}

bool has_kernel(const Graph& graph, const Composite& composite, const Limits& limits) {
  if (std::holds_alternative<Attention>(composite.op))
    return suits_attention_kernel(graph, composite, limits);
  return std::holds_alternative<Normalization>(composite.op);
}

}  // namespace

std::vector<Unit> units_of(const PartitionView& view, const Limits& limits) {
  const Graph& graph = view.graph;
  const Interval nodes = view.nodes();
  std::vector<Unit> units;
  int64_t next = nodes.begin;
  const auto add_until = [&](int64_t end) {
    for (; next < end; next = units.back().nodes.end)
      units.push_back({{next, end_of_unit(view, next, end)}});
  };
  std::vector<bool> is_exact;
  for (const Composite& composite : graph.composites) {
    if (composite.nodes.begin < next || composite.nodes.end > nodes.end ||
        !has_kernel(graph, composite, limits))
      continue;
    if (is_exact.empty()) is_exact = exact_tensors(graph);
    if (is_exact[composite.output]) continue;
    add_until(composite.nodes.begin);
    units.push_back({composite.nodes, &composite});
    next = composite.nodes.end;
  }
  add_until(nodes.end);
  return units;
}

}  // namespace tegula::opencl
