#include "graph/composites.h"

#include <algorithm>
#include <set>

namespace tegula {
namespace {

using Inputs = std::vector<const Tensor*>;

bool is_real(const Tensor* tensor) { return tensor->type == DType::kFloat32; }

bool takes(const Normalization& /*op*/, const Inputs& inputs, const Tensor& output) {
  if (!std::ranges::all_of(inputs, is_real) || inputs.size() < 2 || inputs.size() > 3 ||
      inputs[0]->shape != output.shape)
    return false;
  // The scale's shape, less its leading ones, is that of a row.
  const Shape& scale = inputs[1]->shape;
  const Shape row(std::ranges::find_if(scale, [](int64_t size) { return size != 1; }), scale.end());
  return !row.empty() && row.size() <= output.shape.size() &&
         std::equal(row.rbegin(), row.rend(), output.shape.rbegin()) &&
         std::all_of(inputs.begin() + 1, inputs.end(), [&](const Tensor* parameter) {
           return parameter->is_constant() && parameter->shape == scale;
         });
}

bool takes(const Attention& /*op*/, const Inputs& inputs, const Tensor& output) {
  if (!std::ranges::all_of(inputs, is_real) || inputs.size() < 3 || inputs.size() > 4) return false;
  const Shape& queries = inputs[0]->shape;
  const Shape& values = inputs[2]->shape;
  if (queries.size() != 4 || values.size() != 4) return false;
  const auto per_head = [&](int64_t rows, int64_t columns) {
    return Shape{queries[0], queries[1], rows, columns};
  };
  const Shape scores = per_head(queries[2], values[3]);
  return inputs[1]->shape == per_head(values[3], queries[3]) &&
         values == per_head(values[2], values[3]) &&
         output.shape == per_head(queries[2], values[2]) &&
         (inputs.size() == 3 || broadcast_shape(inputs[3]->shape, scores) == scores);
}

bool takes(const WeightedRows& /*op*/, const Inputs& inputs, const Tensor& output) {
  if (inputs.size() != 3 || !is_real(inputs[0]) || inputs[1]->type != DType::kInt64 ||
      !is_real(inputs[2]))
    return false;
  const Shape& rows = inputs[0]->shape;
  const Shape& indices = inputs[1]->shape;
  return rows.size() == 3 && indices.size() == 3 && indices[0] == rows[0] &&
         inputs[2]->shape == Shape{rows[0], indices[1], indices[2], 1} &&
         output.shape == Shape{rows[0], indices[1], 1, rows[2]};
}

bool takes(const RunningSum& op, const Inputs& inputs, const Tensor& output) {
  return inputs.size() == 1 && is_real(inputs[0]) && inputs[0]->shape == output.shape &&
         op.axis >= 0 && op.axis < std::ssize(output.shape);
}

class Locator {
 public:
  explicit Locator(const Graph& graph)
      : graph_(graph), last_uses_(last_uses(graph)), makers_(graph.tensors.size(), -1) {
    for (int64_t i = 0; i < std::ssize(graph.nodes); ++i) {
      for (const TensorId id : graph.nodes[i].outputs) makers_[id] = i;
    }
  }

  // Composites are asked for in order, so no node is walked twice for one that is found.
  std::optional<Interval> nodes_of(const Composite& composite) {
    if (!has_fitting_tensors(composite) || makers_[composite.output] < floor_) return std::nullopt;
    const int64_t last = makers_[composite.output];
    const int64_t floor = std::exchange(floor_, last + 1);
    std::set<TensorId> unread(composite.inputs.begin(), composite.inputs.end());
    std::set<TensorId> unmade = {composite.output};
    int64_t first = last + 1;
    while (!unmade.empty()) {
      if (--first < floor) return std::nullopt;
      const Node& node = graph_.nodes[first];
      if (node.layer != graph_.nodes[last].layer) return std::nullopt;
      for (const TensorId id : node.outputs) {
        if (unmade.erase(id) == 0 || (id != composite.output && last_uses_[id] > last))
          return std::nullopt;
      }
      for (const TensorId id : node.inputs) {
        unread.erase(id);
        if (std::ranges::count(composite.inputs, id) == 0 && !graph_.tensors[id].is_constant())
          unmade.insert(id);
      }
    }
    return unread.empty() ? std::optional(Interval{first, last + 1}) : std::nullopt;
  }

 private:
  bool has_fitting_tensors(const Composite& composite) const {
    const auto exists = [&](TensorId id) { return id < makers_.size(); };
    if (!exists(composite.output) || !is_real(&graph_.tensors[composite.output]) ||
        !std::ranges::all_of(composite.inputs, exists))
      return false;
    Inputs inputs;
    for (const TensorId id : composite.inputs) inputs.push_back(&graph_.tensors[id]);
    return std::visit(
        [&](const auto& op) { return takes(op, inputs, graph_.tensors[composite.output]); },
        composite.op);
  }

  const Graph& graph_;
  std::vector<int64_t> last_uses_;
  std::vector<int64_t> makers_;
  int64_t floor_ = 0;  // The nodes below belong to earlier composites.
};

}  // namespace

void locate_composites(Graph& graph) {
  if (graph.composites.empty()) return;
  Locator locator(graph);
  for (Composite& composite : graph.composites)
    composite.nodes = locator.nodes_of(composite).value_or(Interval());
  std::erase_if(graph.composites, [](const Composite& own) { return own.nodes.empty(); });
}

Status check_composites(const Graph& graph) {
  if (graph.composites.empty()) return {};
  Locator locator(graph);
  for (const Composite& composite : graph.composites) {
    const std::optional<Interval> nodes = locator.nodes_of(composite);
    if (!nodes || nodes->begin != composite.nodes.begin || nodes->end != composite.nodes.end)
      return fail("a composite does not match its nodes");
  }
  return {};
}

}  // namespace tegula
