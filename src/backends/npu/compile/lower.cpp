#include "backends/npu/compile/lower.h"

#include <algorithm>

#include "backends/npu/compile/folding.h"
#include "backends/npu/compile/ops/ops.h"

namespace tegula::npu {
namespace {

// Within its layer.
bool leads_to_convolution(const Graph& graph, const Node& node) {
  for (const Node* next = &node;
       next != std::to_address(graph.nodes.end()) && next->layer == node.layer; ++next) {
    if (std::holds_alternative<Convolution>(next->op)) return true;
  }
  return false;
}

// Only these handle floats: such a product, and the reshapes that its layer has beside it.
bool is_of_block_product(const Graph& graph, const Node& node) {
  const auto is_product = [&](const Node& own) {
    return own.layer == node.layer && std::holds_alternative<BlockProduct>(own.op);
  };
  return is_product(node) ||
         (std::holds_alternative<Reshape>(node.op) && graph.input(node).type == DType::kFloat32 &&
          ((&node != &graph.nodes.front() && is_product((&node)[-1])) ||
           (&node != &graph.nodes.back() && is_product((&node)[1]))));
}

Status check_types(const Graph& graph, const Node& node) {
  if (graph.layers[node.layer].has_dynamic_scales) {
    return fail(
        "it is dynamic quantization, whose scales are known only at run time, and the cores "
        "need fixed ones; quantize the float model with " TG_OPTION("quantize int8") ", or to QDQ");
  }
  const bool takes_int16 = !std::holds_alternative<Pool>(node.op);
  for (const DType type : {graph.input(node).type, graph.output(node).type}) {
    if (size_of(type) == 1 || (type == DType::kInt16 && takes_int16)) continue;
    if (type == DType::kFloat32 && leads_to_convolution(graph, node)) {
      return fail("it handles float32, and the cores only 8- and 16-bit integers; " TG_OPTION(
          "quantize int8") " converts it");
    }
    if (type == DType::kInt16)
      return fail("it handles int16, and the cores pool only 8-bit integers");
    return fail("it handles {}, and the cores only 8- and 16-bit integers", name_of(type));
  }
  return {};
}

Result<DataId> lower_node(const Node& node, Lowering& lowering) {
  if (!is_of_block_product(lowering.graph, node)) {
    TG_TRY(check_portable(node.op));
    TG_TRY(check_types(lowering.graph, node));
  }
  lowering.set_layer(node.layer);
  return std::visit(
      [&](const auto& op) -> Result<DataId> {
        using Op = std::decay_t<decltype(op)>;
        if constexpr (std::is_same_v<Op, Softmax> || std::is_same_v<Op, Lookup>) {
          return before_transposition(node, lowering, [&] { return lower(op, node, lowering); });
        } else if constexpr (requires { lower(op, node, lowering); }) {
          return lower(op, node, lowering);
        } else {
          return fail("the cores have no instruction for it");
        }
      },
      node.op);
}

}  // namespace

Status check_node(const Graph& graph, const Node& node, const ArrayLayout& layout) {
  Lowering lowering(graph, layout, nullptr);
  TG_TRY(lower_node(node, lowering));
  const LoweredPartition lowered = std::move(lowering).build();
  for (const Operation& operation : lowered.operations) {
    TG_TRY(std::visit([&](const auto& op) { return check(op, layout); }, operation.op));
    // Tiles are cut only when they are scheduled, but none gives more than a ring holds.
    if (std::holds_alternative<TiledOp>(operation.op)) {
      TG_TRY(check_waves(divide_up(lowered.values[operation.output].bytes,
                                   layout.largest_piece(Stream::kResults))));
    }
  }
  return {};
}

Result<LoweredPartition> lower_partition(const Graph& graph, Interval nodes, const Border& border,
                                         const ArrayLayout& smallest, Filter& filter) {
  if (border.inputs.size() + border.outputs.size() + TG_NPU_REGION_FIRST_TENSOR >
      TG_NPU_MAX_REGIONS) {
    return fail("more tensors enter and leave the NPU than its {} regions",
                int{TG_NPU_MAX_REGIONS});
  }
  Lowering lowering(graph, smallest, &filter);
  uint32_t region = TG_NPU_REGION_FIRST_TENSOR;
  for (const TensorId id : border.inputs) lowering.data_of(id, {region++});
  auto next_output = border.outputs.begin();
  for (int64_t i = nodes.begin; i < nodes.end; ++i) {
    const Node& node = graph.nodes[i];
    TG_ASSIGN(const DataId data, lower_node(node, lowering));
    lowering.define(node.outputs[0], data);
    if (next_output != border.outputs.end() && *next_output == node.outputs[0]) {
      lowering.send_out(data, region++);
      ++next_output;
    }
  }
  LoweredPartition partition = std::move(lowering).build();
  drop_unread(partition);
  fold_tables(partition);
  return partition;
}

}  // namespace tegula::npu
