#include "import/folding.h"

#include <algorithm>

#include "backends/reference/reference.h"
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

thread_local SharedCopies* outermost = nullptr;

// For the primitives that read more than a few elements for each that they write.
void spend_on_reading(const Graph& graph, const Node& node) {
  const int64_t inputs = graph.input(node).elements();
  const int64_t outputs = graph.output(node).elements();
  std::visit(Overloaded{
                 [&](const Convolution& op) {
                   Budget::spend(outputs, op.window.taps() *
                                              (graph.input(node, 1).channels() + kElementWork));
                 },
                 [&](const Pool& op) { Budget::spend(outputs, op.window.taps() * kElementWork); },
                 [&](const MatMul&) { Budget::spend(outputs, graph.input(node).channels()); },
                 [&](const Reduce&) { Budget::spend(inputs, kElementWork); },
                 [&](const RowQuantize&) { Budget::spend(inputs, kElementWork); },
                 [&](const TopK&) { Budget::spend(inputs, kSortWork); },
                 [&](const Detection& op) {
                   const Tensor& scores = graph.input(node, 1);
                   const int64_t kept =
                       std::max(op.max_detections, op.detections_per_class.value_or(0));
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

Value fold(Primitive op, const std::vector<Value>& inputs, const Value& like) {
  Graph graph;
  Node node{.op = std::move(op), .outputs = {static_cast<TensorId>(inputs.size())}};
  int64_t source_bytes = 0;
  for (const Value& input : inputs) {
    must(check_tensor(input));
    node.inputs.push_back(graph.tensors.size());
    graph.tensors.push_back(input);
    source_bytes += input.bytes();
  }
  Value result = empty(like, must(infer_shape(graph, node.op, node.inputs, like.type)));
  must(check_tensor(result));
  if (std::holds_alternative<Reshape>(node.op)) {
    result.data = inputs[0].data;
    return result;
  }
  Bytes* const shared = SharedCopies::place_for(node.op, inputs[0]);
  if (shared != nullptr && !shared->empty()) {
    result.data = *shared;
    return result;
  }
  reserve_constant(result, source_bytes);
  graph.tensors.push_back(result);
  spend_on_reading(graph, node);
  result.data = must(reference::evaluate(graph, node));
  if (shared != nullptr) *shared = result.data;
  return result;
}

SharedCopies::SharedCopies() {
  if (outermost == nullptr) outermost = this;
}

SharedCopies::~SharedCopies() {
  if (outermost == this) outermost = nullptr;
}

Bytes* SharedCopies::place_for(const Primitive& op, const Value& source) {
  constexpr int64_t kFewestElements = 256;  // Below that, an entry costs more than a copy.
  const auto* copy = std::get_if<StridedCopy>(&op);
  if (outermost == nullptr || copy == nullptr || copy->boxes.size() != 1 || copy->fill ||
      element_count(copy->shape) < kFewestElements) {
    return nullptr;
  }
  const StridedCopy::Box& box = copy->boxes[0];
  std::vector<Shape> pattern = {Shape{size_of(source.type)}, source.shape,     copy->shape,
                                copy->source_axes,           box.source_start, box.source_step};
  Entry& entry = outermost->entries_[{source.data.data(), std::move(pattern)}];
  entry.source = source.data;
  return &entry.result;
}

}  // namespace tegula::importing
