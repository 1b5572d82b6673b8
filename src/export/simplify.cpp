#include "export/simplify.h"

#include "backends/plain/arithmetic.h"
#include "base/elements.h"
#include "export/moves.h"
#include "graph/needed.h"
#include "import/refusal.h"

namespace tegula::exporting {
namespace {

// A float tensor as a function of one other, at a few points.
struct Sampled {
  TensorId source = 0;
  std::array<float, 10> values = {-1e4F, -7, -2.5F, -1, -0.25F, 0.5F, 1.5F, 2.75F, 7, 1e4F};
};

std::optional<Sampled> sampled_result(const Graph& graph, const Node& node,
                                      const std::map<TensorId, Sampled>& known) {
  const auto* unary = std::get_if<Unary>(&node.op);
  const auto* binary = std::get_if<Binary>(&node.op);
  if ((unary == nullptr && binary == nullptr) || graph.output(node).type != DType::kFloat32)
    return std::nullopt;
  std::optional<Sampled> result;
  std::vector<Sampled> sides;
  for (const TensorId id : node.inputs) {
    Sampled& side = sides.emplace_back(known.contains(id) ? known.at(id) : Sampled{id});
    if (const Tensor& input = graph.tensors[id]; input.is_constant() && input.elements() == 1) {
      side.values.fill(input.data.as<float>()[0]);
    } else if (result.value_or(side).source != side.source) {
      return std::nullopt;
    } else {
      result = side;
    }
  }
  for (size_t i = 0; result && i < result->values.size(); ++i) {
    const float x = sides[0].values[i];
    result->values[i] =
        unary != nullptr ? plain::clamped(plain::unary_result(unary->kind, x), unary->clamp)
                         : plain::clamped(plain::binary_result(binary->kind, x, sides[1].values[i]),
                                          binary->clamp);
  }
  return result;
}

// The taps that read the input for some output.
Interval busy_taps(const WindowAxis& axis, int64_t inputs, int64_t outputs) {
  Interval taps{0, axis.size};
  while (taps.size() > 1 && axis.position(outputs - 1, taps.begin) < 0 &&
         axis.position(0, taps.begin + 1) <= 0)
    ++taps.begin;
  while (taps.size() > 1 && axis.position(0, taps.end - 1) >= inputs &&
         axis.position(outputs - 1, taps.end - 2) + axis.stride >= inputs)
    --taps.end;
  return taps;
}

// Where an element of the node's result comes from in its first input.
std::optional<int64_t> origin_of(const Graph& graph, const Node& node, int64_t element) {
  if (std::holds_alternative<Reshape>(node.op)) return element;
  const Shape& input = graph.input(node).shape;
  if (const auto* gather = std::get_if<Gather>(&node.op)) {
    const Tensor& indices = graph.input(node, 1);
    if (!indices.is_constant() || gather->batch_axes != 0) return std::nullopt;
    const int64_t inner = element_count(input, gather->axis + 1);
    const int64_t row = element / inner;
    const auto index =
        load_element<int64_t>(indices.data.data(), indices.type, row % indices.elements());
    return (row / indices.elements() * input[gather->axis] + index) * inner + element % inner;
  }
  const auto* copy = std::get_if<StridedCopy>(&node.op);
  if (copy == nullptr || copy->boxes[0].size != copy->shape) return std::nullopt;
  const Shape strides = strides_of(input);
  int64_t origin = 0;
  for (size_t axis = input.size(); axis-- > 0; element /= copy->shape[axis]) {
    const StridedCopy::Box& box = copy->boxes[0];
    origin += (box.source_start[axis] + element % copy->shape[axis] * box.source_step[axis]) *
              strides[copy->source_axes[axis]];
  }
  return origin;
}

// It follows the first and last channel of every pixel back through the nodes.
bool repeats_pixels(const Graph& graph, Interval nodes) {
  const Tensor& input = graph.input(graph.nodes[nodes.begin]);
  if (input.type != DType::kFloat32 && input.scale == 0) return false;
  const Shape& from = input.shape;
  const Shape& to = graph.output(graph.nodes[nodes.end - 1]).shape;
  if (from.size() != 4 || to.size() != 4 || from == to || from[0] != to[0] || from[3] != to[3] ||
      to[1] % from[1] != 0 || to[2] % from[2] != 0)
    return false;
  for (int64_t pixel = 0; pixel < element_count(to, 0, 3); ++pixel) {
    const int64_t source =
        pixel / to[2] / (to[1] / from[1]) * from[2] + pixel % to[2] / (to[2] / from[2]);
    for (const int64_t channel : {int64_t{0}, to[3] - 1}) {
      std::optional<int64_t> element = pixel * to[3] + channel;
      for (int64_t i = nodes.end; element && i-- > nodes.begin;)
        element = origin_of(graph, graph.nodes[i], *element);
      if (element != source * to[3] + channel) return false;
    }
  }
  return true;
}

}  // namespace

void fold_transpositions_into_weights(Graph& graph) {
  const std::vector<int64_t> uses = uses_by_tensor(graph);
  std::vector<Node*> makers(graph.tensors.size());
  for (Node& node : graph.nodes) {
    makers[node.outputs[0]] = &node;
    const auto* product = std::get_if<Convolution>(&node.op);
    if (product == nullptr || !product->window.is_pointwise() || product->groups != 1) continue;
    const auto only_maker = [&](TensorId id) { return uses[id] == 1 ? makers[id] : nullptr; };
    Node* mover = only_maker(node.inputs[0]);
    while (mover != nullptr && std::holds_alternative<Reshape>(mover->op))
      mover = only_maker(mover->inputs[0]);
    const auto* copy = mover != nullptr ? std::get_if<StridedCopy>(&mover->op) : nullptr;
    if (copy == nullptr || !only_transposes(*copy, graph.input(*mover).shape) ||
        copy->source_axes[0] != 0 || element_count(copy->shape, 1) != graph.input(node).channels())
      continue;
    Tensor weights = graph.input(node, 1);
    const Shape flat = std::exchange(weights.shape, copy->shape);
    weights.shape[0] = flat[0];
    weights = transposed(weights, inverse_order(copy->source_axes));
    weights.shape = flat;
    node.inputs[1] = graph.tensors.size();
    graph.tensors.push_back(weights);
    mover->op = Reshape{Shape(copy->shape)};
  }
}

void find_written_out_functions(Graph& graph) {
  std::map<TensorId, Sampled> known;
  for (Node& node : graph.nodes) {
    const std::optional<Sampled> result = sampled_result(graph, node, known);
    if (!result || graph.tensors[result->source].shape != graph.output(node).shape) continue;
    known[node.outputs[0]] = *result;
    for (const Unary::Kind kind :
         {Unary::Kind::kGelu, Unary::Kind::kGeluByTanh, Unary::Kind::kHardSwish}) {
      const auto is_result_of = [=](float y, float x) {
        return std::abs(y - plain::unary_result(kind, x)) < 2e-6F * std::max(x, 1.0F);
      };
      if (!std::holds_alternative<Binary>(node.op) ||
          !std::ranges::equal(result->values, Sampled().values, is_result_of))
        continue;
      node = {
          Unary{kind, std::get<Binary>(node.op).clamp}, {result->source}, node.outputs, node.layer};
      known.erase(node.outputs[0]);
    }
  }
  remove_unneeded_nodes(graph);
}

void drop_idle_taps(Graph& graph) {
  for (Node& node : graph.nodes) {
    auto* op = std::get_if<Convolution>(&node.op);
    if (op == nullptr) continue;
    Tensor weights = graph.input(node, 1);
    Rearranged kept{size_of(weights.type), weights.shape, strides_of(weights.shape)};
    for (const size_t axis : {1, 2}) {
      WindowAxis& window = axis == 1 ? op->window.y : op->window.x;
      const Interval taps =
          busy_taps(window, graph.input(node).shape[axis], graph.output(node).shape[axis]);
      window.before -= taps.begin * window.dilation;
      window.after =
          std::max<int64_t>(window.after - (window.size - taps.end) * window.dilation, 0);
      kept.shape[axis] = window.size = taps.size();
      kept.start += taps.begin * kept.steps[axis];
      if (window.size == 1) window.dilation = 1;
    }
    if (kept.shape == weights.shape) continue;
    weights.shape = kept.shape;
    weights.data = importing::must(Constant::derive(kept, {weights.data}));
    node.inputs[1] = graph.tensors.size();
    graph.tensors.push_back(weights);
  }
}

int64_t padding_read_after(const WindowAxis& axis, int64_t inputs, int64_t outputs) {
  return std::max<int64_t>(axis.span(outputs) - axis.before - inputs, 0);
}

std::map<int64_t, Upsampling> find_upsamplings(const Graph& graph) {
  const std::vector<int64_t> uses = uses_by_tensor(graph);
  std::map<int64_t, Upsampling> found;
  const auto continues = [&](int64_t i) {
    const Node& before = graph.nodes[i - 1];
    return i < std::ssize(graph.nodes) && graph.nodes[i].layer == before.layer &&
           graph.nodes[i].inputs[0] == before.outputs[0] && uses[before.outputs[0]] == 1;
  };
  for (int64_t first = 0; first < std::ssize(graph.nodes); ++first) {
    int64_t end = first + 1;
    while (continues(end)) ++end;
    while (end > first && !repeats_pixels(graph, {first, end})) --end;
    if (end == first) continue;
    found[first] = {{first, end}, graph.nodes[first].inputs[0], graph.nodes[end - 1].outputs[0]};
    first = end - 1;
  }
  return found;
}

}  // namespace tegula::exporting
