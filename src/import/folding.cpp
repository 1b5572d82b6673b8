#include "import/folding.h"

#include <algorithm>

#include "backends/registry/defaults.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "graph/infer.h"
#include "graph/validate.h"

namespace tegula::importing {
namespace {

// The budget grows with the file, so one damaged size in a large file needs a limit of its own.
constexpr int64_t kMostNewConstantBytes = int64_t{1} << 28;
constexpr int64_t kElementWork = 4;
constexpr int64_t kSortWork = 32;

// Below this, a recipe costs more than a copy.
constexpr int64_t kFewestElementsInRecipe = 256;

// Whether decoding the whole input costs about as much as the result, which has been paid for.
bool is_cheap_to_decode(const Constant& input, const Value& result) {
  return input.decoding_bytes() <= 8 * result.bytes();
}

std::optional<Rearranged> as_recipe(const Primitive& op, const Value& source, const Value& result) {
  const auto* copy = std::get_if<StridedCopy>(&op);
  if (copy == nullptr || copy->boxes.size() != 1 || copy->fill ||
      result.elements() < kFewestElementsInRecipe) {
    return std::nullopt;
  }
  const Shape strides = strides_of(source.shape);
  const StridedCopy::Box& box = copy->boxes[0];
  Rearranged recipe{size_of(source.type), copy->shape};
  for (size_t axis = 0; axis < copy->shape.size(); ++axis) {
    const int64_t stride = strides[copy->source_axes[axis]];
    recipe.start += box.source_start[axis] * stride;
    recipe.steps.push_back(copy->shape[axis] == 1 ? 0 : box.source_step[axis] * stride);
  }
  return recipe;
}

// For the primitives that read more than a few elements for each that they write.
void spend_on_reading(const Graph& graph, const Node& node) {
  const int64_t inputs = graph.input(node).elements();
  const int64_t outputs = graph.output(node).elements();
  std::visit(
      Overloaded{
          [&](const Convolution& op) {
            Budget::spend(outputs,
                          op.window.taps() * (graph.input(node, 1).channels() + kElementWork));
          },
          [&](const Pool& op) { Budget::spend(outputs, op.window.taps() * kElementWork); },
          [&](const MatMul&) { Budget::spend(outputs, graph.input(node).channels()); },
          [&](const Reduce&) { Budget::spend(inputs, kElementWork); },
          [&](const RowQuantize&) { Budget::spend(inputs, kElementWork); },
          [&](const TopK&) { Budget::spend(inputs, kSortWork); },
          [&](const Suppress& op) {
            Budget::spend(graph.input(node, 1).elements(), kSortWork + op.most);
          },
          [&](const Scatter&) { Budget::spend(graph.input(node, 2).elements(), kElementWork); },
          [&](const Detection& op) {
            const Tensor& scores = graph.input(node, 1);
            const int64_t kept = std::max(op.max_detections, op.detections_per_class.value_or(0));
            Budget::spend(scores.elements(), kSortWork + std::min(kept, scores.shape[1]));
            Budget::spend(op.classes, kSortWork * op.max_detections);
          },
          [](const auto&) {},
      },
      node.op);
}

}  // namespace

void reserve_constant(const Value& value, int64_t source_bytes) {
  if (value.bytes() > kMostNewConstantBytes + 4 * source_bytes) {
    refuse("it makes a constant of shape {}, past the limit of {} bytes", to_string(value.shape),
           with_commas(kMostNewConstantBytes));
  }
  Budget::spend(value.elements(), std::max(size_of(value.type), kElementWork));
}

Constant encoded(Recipe recipe, std::vector<Constant> sources) {
  const Constant constant = must(Constant::derive(std::move(recipe), std::move(sources)));
  return std::ssize(constant) < kFewestElementsInRecipe ? constant.decoded() : constant;
}

std::vector<Value> fold(Primitive op, const std::vector<Value>& inputs,
                        const std::vector<Value>& likes) {
  Graph graph;
  Node node{.op = std::move(op)};
  int64_t source_bytes = 0;
  for (const Value& input : inputs) {
    must(check_tensor(input));
    node.inputs.push_back(graph.tensors.size());
    graph.tensors.push_back(input);
    source_bytes += input.bytes();
  }
  std::vector<DType> types;
  for (const Value& like : likes) types.push_back(like.type);
  std::vector<Value> results;
  for (const Shape& shape : must(infer_shapes(graph, node.op, node.inputs, types)))
    must(check_tensor(results.emplace_back(empty(likes[results.size()], shape))));

  for (Value& result : results) result.is_data = std::ranges::any_of(inputs, &Value::is_data);
  Value& first = results[0];
  if (std::holds_alternative<Reshape>(node.op)) {
    first.data = inputs[0].data;
    return results;
  }
  if (const std::optional<Rearranged> recipe = as_recipe(node.op, inputs[0], first)) {
    const Constant& source = inputs[0].data;
    // Each of many small slices would otherwise decode all of it again.
    if (!is_cheap_to_decode(source, first)) source.data();
    first.data = must(Constant::derive(*recipe, {source}));
    if (Budget::is_new(first.data)) reserve_constant(first, source_bytes);
    return results;
  }
  // Kernels keep what they read. They get a passing copy where that costs little.
  for (Tensor& input : graph.tensors) {
    if (input.bytes() <= 8 * first.bytes() && is_cheap_to_decode(input.data, first))
      input.data = input.data.decoded();
  }
  for (const Value& result : results) {
    reserve_constant(result, source_bytes);
    node.outputs.push_back(graph.tensors.size());
    graph.tensors.push_back(result);
  }
  spend_on_reading(graph, node);
  const std::vector<Bytes> values = must(defaults::reference().evaluate(graph, node));
  for (size_t i = 0; i < results.size(); ++i) results[i].data = values[i];
  return results;
}

}  // namespace tegula::importing
