// Chains of elementwise nodes, alone or at the end of a product's kernel.
#include <map>

#include "backends/opencl/ops/ops.h"
#include "backends/plain/arithmetic.h"

namespace tegula::opencl {
namespace {

constexpr const char* kStepsAlone = R"(
  const int at = id * $LANES;
  $FINISH
)";

Result<Step> step_of(const Site& site) {
  return std::visit(
      [&](const auto& op) -> Result<Step> {
        if constexpr (requires { step_for(op, site); }) return step_for(op, site);
        return fail("it does not work on each element alone");
      },
      site.node.op);
}

// `values` has the tensors that the kernel holds, with their numbers.
Result<int> add_steps(Kernel& kernel, const Site& site, std::span<const Node> nodes,
                      std::map<TensorId, int> values, int64_t run, int most_lanes) {
  constexpr std::array kMemories = {"a_memory", "b_memory", "c_memory"};
  constexpr std::array kOffsets = {"a_at", "b_at", "c_at"};
  const Graph& graph = site.graph;
  int lanes = lanes_in(run, most_lanes);
  for (const Node& node : nodes) {
    if (std::holds_alternative<Reshape>(node.op)) {
      values[node.outputs[0]] = values.at(node.inputs[0]);
      continue;
    }
    TG_ASSIGN(Step step, step_of({graph, node, site.limits}));
    const Tensor& output = graph.output(node);
    const size_t count = std::holds_alternative<Lookup>(node.op) ? 1 : node.inputs.size();
    for (size_t i = 0; i < count; ++i) {
      const Tensor& input = graph.input(node, i);
      if (const auto held = values.find(node.inputs[i]); held != values.end()) {
        step.operands.push_back({input.type, Step::Operand::From::kValue, held->second});
        continue;
      }
      const Walk walk =
          Walk{output.shape, broadcast_strides(input.shape, output.shape.size())}.merged();
      lanes = lanes_in(walk.sizes.back(), lanes);
      step.operands.push_back({input.type, walk.steps.back() == 0 ? Step::Operand::From::kElement
                                                                  : Step::Operand::From::kVector});
      step.reads(kMemories[i], input.type, node.inputs[i]).walk(kOffsets[i], walk);
    }
    step.type = output.type;
    step.with({{"OPERAND", graph.input(node).type}, {"RESULT", output.type}});
    kernel.steps.push_back(step);
    values[node.outputs[0]] = static_cast<int>(kernel.steps.size());
  }
  const Node& last = nodes.empty() ? site.node : nodes.back();
  kernel.writes("out", graph.output(last).type, last.outputs[0])
      .with({{"OUT", graph.output(last).type}, {"LANES", lanes}});
  return lanes;
}

}  // namespace

bool is_step(const Node& node) {
  return std::visit(
      [](const auto& op) {
        return requires(const Site& site) { step_for(op, site); };
      },
      node.op);
}

Result<Work> generate_steps(const Site& site) {
  Kernel kernel(kStepsAlone, 0);
  const int64_t elements = site.output().elements();
  TG_ASSIGN(const int lanes, add_steps(kernel, site, {&site.node, site.followers.size() + 1}, {},
                                       elements, site.limits.lanes()));
  kernel.items = elements / lanes;
  return Work{kernel};
}

Result<int> add_followers(Kernel& kernel, const Site& site, int64_t run, int most_lanes) {
  return add_steps(kernel, site, site.followers,
                   {{site.node.outputs[0], static_cast<int>(kernel.steps.size())}}, run,
                   most_lanes);
}

void add_clamp(Piece& piece, Clamp clamp, DType type) {
  if (type == DType::kFloat32) {
    piece.real("low", clamp.low).real("high", clamp.high);
    return;
  }
  const auto limit = [&](float real) {
    return with_element_type(type, [&]<typename T>(T /*zero*/) -> int64_t {
      if constexpr (std::is_integral_v<T>) return plain::limit_in<T>(real);
      return 0;
    });
  };
  piece.longs({{"low", limit(clamp.low)}, {"high", limit(clamp.high)}});
}

}  // namespace tegula::opencl
