#include <algorithm>

#include "backends/kernel_constants.h"
#include "base/elements.h"
#include "compiler/passes.h"
#include "graph/infer.h"

namespace tegula {
namespace {

// Whether the node only pads the height and width of an NHWC tensor with its zero point.
bool is_spatial_padding(const Graph& graph, const Node& node) {
  const auto* copy = std::get_if<StridedCopy>(&node.op);
  if (copy == nullptr || !copy->fill || copy->boxes.size() != 1) return false;
  const Tensor& input = graph.input(node);
  const StridedCopy::Box& box = copy->boxes[0];
  const auto* fill = reinterpret_cast<const uint8_t*>(&*copy->fill);
  return copy->source_axes == Shape{0, 1, 2, 3} && box.size == input.shape &&
         box.source_step == Shape(4, 1) && copy->shape[0] == input.shape[0] &&
         copy->shape[3] == input.shape[3] &&
         load_element<double>(fill, input.type, 0) ==
             (input.type == DType::kFloat32 ? 0 : input.zero_point) &&
         graph.output(node).zero_point == input.zero_point;
}

std::optional<Node> absorb(const Graph& graph, const Node& padding, Node reader) {
  auto* convolution = std::get_if<Convolution>(&reader.op);
  if (convolution == nullptr) return std::nullopt;
  const auto& copy = std::get<StridedCopy>(padding.op);
  const StridedCopy::Box& box = copy.boxes[0];
  for (const size_t axis : {1, 2}) {
    WindowAxis& window = axis == 1 ? convolution->window.y : convolution->window.x;
    window.before += box.target_start[axis];
    window.after += copy.shape[axis] - box.target_start[axis] - box.size[axis];
  }
  reader.inputs[0] = padding.inputs[0];
  if (!infer_shapes(graph, reader.op, reader.inputs, {&graph.output(reader).type, 1}))
    return std::nullopt;
  if (pads_against_non_finite_weights(graph, reader)) return std::nullopt;
  return reader;
}

}  // namespace

// Last first, so that a padding that only another reads meets the convolutions that took that one.
void fuse_padding(Graph& graph) {
  std::vector<std::vector<size_t>> readers(graph.tensors.size());
  std::vector<int64_t> nodes_in_layer = nodes_by_layer(graph);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const TensorId id : graph.nodes[i].inputs) readers[id].push_back(i);
  }
  const std::vector<int64_t> last = last_uses(graph);
  std::vector<bool> is_absorbed(graph.tensors.size());
  const auto is_gone = [&](const Node& node) -> bool { return is_absorbed[node.outputs[0]]; };

  for (auto padding = graph.nodes.rbegin(); padding != graph.nodes.rend(); ++padding) {
    const TensorId padded = padding->outputs[0];
    std::vector<size_t> own = std::move(readers[padded]);
    if (!is_spatial_padding(graph, *padding) || own.empty() ||
        last[padded] == std::ssize(graph.nodes)) {
      continue;
    }
    std::erase_if(own, [&](size_t reader) { return is_gone(graph.nodes[reader]); });
    std::ranges::sort(own);
    std::vector<Node> fused;
    for (const size_t reader : own) {
      if (std::optional<Node> node = absorb(graph, *padding, graph.nodes[reader]))
        fused.push_back(std::move(*node));
    }
    if (fused.size() < own.size()) continue;

    is_absorbed[padded] = true;
    if (--nodes_in_layer[padding->layer] == 0)
      graph.layers[padding->layer].fused_into = fused[0].layer;
    for (size_t i = 0; i < own.size(); ++i) {
      graph.nodes[own[i]] = std::move(fused[i]);
      readers[padding->inputs[0]].push_back(own[i]);
    }
  }
  std::erase_if(graph.nodes, is_gone);
}

}  // namespace tegula
