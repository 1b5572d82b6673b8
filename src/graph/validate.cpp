#include "graph/validate.h"

#include <set>

#include "base/table.h"
#include "base/text.h"
#include "graph/composites.h"
#include "graph/copies.h"
#include "graph/infer.h"
#include "graph/loops.h"
#include "graph/quantization.h"

namespace tegula {
namespace {

// Marks the node's outputs as defined.
Status check_node(const Graph& graph, const Node& node, std::vector<bool>& defined) {
  for (const TensorId id : node.inputs) {
    if (id >= defined.size() || !defined[id]) return fail("it reads a tensor that has no value");
  }
  std::vector<DType> types;
  for (const TensorId id : node.outputs) {
    if (id >= defined.size() || defined[id]) return fail("it must write new tensors");
    defined[id] = true;
    types.push_back(graph.tensors[id].type);
  }
  TG_ASSIGN(const std::vector<Shape> shapes, infer_shapes(graph, node.op, node.inputs, types));
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (const Shape& own = graph.output(node, i).shape; own != shapes[i]) {
      return fail("its output has shape {}, not {}", to_string(own), to_string(shapes[i]));
    }
  }
  return {};
}

}  // namespace

Status check_tensor(const Tensor& tensor) {
  const Status status = [&]() -> Status {
    TG_TRY(check_shape(tensor.shape));
    if (tensor.is_constant() && static_cast<int64_t>(tensor.data.size()) != tensor.bytes()) {
      return fail("it holds {} bytes, but its shape needs {}", tensor.data.size(), tensor.bytes());
    }
    if (!std::isfinite(tensor.scale) || tensor.scale < 0)
      return fail("its scale is {}", tensor.scale);
    if (!tensor.source_axes.empty() && !is_order_of(tensor.source_axes, tensor.shape.size())) {
      return fail("{} is no order of its axes", to_string(tensor.source_axes));
    }
    const IntegerRange range = range_of(is_8_bit(tensor.type) ? tensor.type : DType::kInt16);
    if (tensor.zero_point < range.low || tensor.zero_point > range.high) {
      return fail("its zero point {} is outside {}", tensor.zero_point, name_of(tensor.type));
    }
    return {};
  }();
  if (!status) return fail("tensor {}: {}", quoted_name(tensor.name), status.error().message);
  return {};
}

Status validate(const Graph& graph) {
  if (std::ssize(graph.nodes) > kMaxNodes) {
    return fail("the model is past the limit of {} primitives", with_commas(kMaxNodes));
  }
  std::vector<bool> defined;
  for (const Tensor& tensor : graph.tensors) {
    TG_TRY(check_tensor(tensor));
    defined.push_back(tensor.is_constant());
  }
  std::vector<TensorId> given = graph.inputs;
  for (const State& state : graph.states) given.push_back(state.current);
  for (const TensorId id : given) {
    if (id >= defined.size() || defined[id]) return fail("an input is not a tensor of its own");
    defined[id] = true;
  }
  const std::vector<bool> defined_at_start = defined;
  for (const Layer& layer : graph.layers) {
    if (layer.fused_into && *layer.fused_into >= graph.layers.size()) {
      return fail("{} is fused into a layer that does not exist", describe(layer));
    }
  }
  for (const Node& node : graph.nodes) {
    if (node.layer >= graph.layers.size()) return fail("a node belongs to no layer");
    TG_TRY(about(describe(graph.layers[node.layer]), check_node(graph, node, defined)));
  }
  if (graph.outputs.empty()) return fail("the model has no outputs");
  for (const TensorId id : graph.outputs) {
    if (id >= defined.size() || !defined[id]) return fail("nothing computes one of the outputs");
  }
  std::set<std::string_view> names;
  for (const State& state : graph.states) {
    if (!names.insert(state.name).second)
      return fail("two states are named '{}'", printable(state.name));
    const Tensor& current = graph.tensors[state.current];
    if (state.next >= defined.size() || !defined[state.next] || defined_at_start[state.next] ||
        graph.tensors[state.next].type != current.type ||
        graph.tensors[state.next].bytes() != current.bytes() ||
        std::ssize(state.initial) != current.bytes()) {
      return fail("state '{}' must keep its type and size, and be computed by a layer",
                  printable(current.name));
    }
  }
  TG_TRY(check_loops(graph));
  return check_composites(graph);
}

}  // namespace tegula
