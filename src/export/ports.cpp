#include "export/ports.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "export/moves.h"
#include "graph/port_name.h"

namespace tegula::exporting {
namespace {

const Shape& to_channels_last() {
  static const Shape axes = {0, 2, 3, 1};
  return axes;
}

// Whether it does the same for any order of its tensors' axes, given that order for its own lists.
bool takes_any_order(const Node& node) {
  return std::holds_alternative<Convert>(node.op) || std::holds_alternative<Lookup>(node.op) ||
         std::holds_alternative<Unary>(node.op) || std::holds_alternative<Binary>(node.op) ||
         std::holds_alternative<Select>(node.op) || std::holds_alternative<Reduce>(node.op);
}

bool is_copy_in_order(const Node& node) {
  const auto* copy = std::get_if<StridedCopy>(&node.op);
  return copy != nullptr && std::ranges::is_sorted(copy->source_axes);
}

// The maps that must have the same order of axes as one port, and the nodes that touch them.
class Region {
 public:
  Region(Graph& graph, TensorId port) : graph_(graph), maps_{port} {
    for (size_t known = 0; std::exchange(known, maps_.size()) != maps_.size();) {
      for (Node& node : graph.nodes) {
        const std::vector<TensorId> ids = computed_tensors(node);
        if (std::ranges::none_of(ids, [&](TensorId id) { return has(id); })) continue;
        nodes_.insert(&node);
        if (takes_any_order(node) || is_copy_in_order(node)) maps_.insert(ids.begin(), ids.end());
      }
    }
  }

  bool has(TensorId id) const { return maps_.contains(id); }

  // Whether it meets the rest of the graph only where an importer turns it to or from NHWC.
  bool is_channels_first() const {
    const auto is_map = [&](TensorId id) { return graph_.tensors[id].shape.size() == 4; };
    const auto is_state = [&](const State& own) { return has(own.current) || has(own.next); };
    if (!std::ranges::all_of(maps_, is_map) || std::ranges::any_of(graph_.states, is_state))
      return false;
    bool has_border = false;
    for (const Node* node : nodes_) {
      if (takes_any_order(*node) || is_copy_in_order(*node)) continue;
      if (!changes_layout(*node)) return false;
      has_border = true;
    }
    return has_border;
  }

  void reorder() {
    const Shape& axes = to_channels_last();
    for (Node* node : nodes_) {
      const bool makes_one = has(node->outputs[0]);
      const bool reads_one = makes_one == (takes_any_order(*node) || is_copy_in_order(*node));
      if (auto* copy = std::get_if<StridedCopy>(&node->op))
        *copy = with_axes(*copy, makes_one ? axes : natural_order(4),
                          reads_one ? axes : natural_order(4));
      if (auto* reshape = std::get_if<Reshape>(&node->op); reshape != nullptr && makes_one)
        reshape->shape = permuted(reshape->shape, axes);
      if (auto* reduce = std::get_if<Reduce>(&node->op)) {
        reduce->axes = permuted(inverse_order(axes), reduce->axes);
        std::ranges::sort(reduce->axes);
      }
      if (!reads_one || std::holds_alternative<Lookup>(node->op)) continue;
      for (TensorId& id : node->inputs) {
        if (!graph_.tensors[id].is_constant()) continue;
        Tensor constant = graph_.tensors[id];
        constant.shape.insert(constant.shape.begin(), 4 - constant.shape.size(), 1);
        id = graph_.tensors.size();
        graph_.tensors.push_back(transposed(constant, axes));
      }
    }
    for (const TensorId id : maps_)
      graph_.tensors[id].shape = permuted(graph_.tensors[id].shape, axes);
  }

 private:
  std::vector<TensorId> computed_tensors(const Node& node) const {
    std::vector<TensorId> ids = node.outputs;
    std::ranges::copy_if(node.inputs, std::back_inserter(ids),
                         [&](TensorId id) { return !graph_.tensors[id].is_constant(); });
    return ids;
  }

  bool changes_layout(const Node& node) const {
    const bool is_the_models_own = is_one_of<std::string_view>(
        graph_.layers[node.layer].op, {"TRANSPOSE", "Transpose", "RESHAPE", "EXPAND_DIMS"});
    const bool makes_one = has(node.outputs[0]);
    if (is_the_models_own || node.inputs.size() != 1 || makes_one == has(node.inputs[0]))
      return false;
    const Shape& inside = (makes_one ? graph_.output(node) : graph_.input(node)).shape;
    const Shape& outside = (makes_one ? graph_.input(node) : graph_.output(node)).shape;
    if (outside != permuted(inside, to_channels_last())) return false;
    if (const auto* copy = std::get_if<StridedCopy>(&node.op))
      return copy->source_axes ==
             (makes_one ? inverse_order(to_channels_last()) : to_channels_last());
    // With one channel, an importer needs no copy.
    return std::holds_alternative<Reshape>(node.op) && inside[1] == 1 && inside != outside;
  }

  Graph& graph_;
  std::set<TensorId> maps_;
  std::set<Node*> nodes_;
};

}  // namespace

void put_channels_last(Graph& graph, Exported& result) {
  result.input_axes.resize(graph.inputs.size());
  result.output_axes.resize(graph.outputs.size());
  // Only a source with NCHW maps has tensors that an importer has reordered.
  if (std::ranges::all_of(graph.tensors, [](const Tensor& own) { return own.source_axes.empty(); }))
    return;
  const auto for_each_port = [&](const auto& visit) {
    for (size_t i = 0; i < graph.inputs.size(); ++i)
      visit("input", graph.inputs[i], result.input_axes[i]);
    for (size_t i = 0; i < graph.outputs.size(); ++i)
      visit("output", graph.outputs[i], result.output_axes[i]);
  };
  for_each_port([&](std::string_view /*side*/, TensorId port, const Shape& known) {
    if (!known.empty() || graph.tensors[port].shape.size() != 4) return;
    Region region(graph, port);
    if (!region.is_channels_first()) return;
    region.reorder();
    for_each_port([&](std::string_view side, TensorId id, Shape& axes) {
      if (!region.has(id)) return;
      axes = to_channels_last();
      result.notes.push_back(fmt::format("{} '{}' is now NHWC: {}", side,
                                         printable(port_name(graph.tensors[id])),
                                         to_string(graph.tensors[id].shape)));
    });
  });
}

void widen_float_ports(Graph& graph, Exported& result) {
  const auto is_narrow = [&](TensorId id) {
    return is_one_of(graph.tensors[id].type, {DType::kFloat16, DType::kBfloat16});
  };
  for (Node& node : graph.nodes) {
    const auto* recode = std::get_if<Recode>(&node.op);
    if (recode == nullptr || recode->kind != Recode::Kind::kValue) continue;
    if (is_narrow(node.inputs[0]) || is_narrow(node.outputs[0])) node.op = Unary{};
  }
  for (const auto* ids : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ids) {
      if (!is_narrow(id)) continue;
      Tensor& port = graph.tensors[id];
      result.notes.push_back(fmt::format("{} '{}' is now float32, and not {}",
                                         ids == &graph.inputs ? "input" : "output",
                                         printable(port_name(port)), name_of(port.type)));
      port.type = DType::kFloat32;
    }
  }
}

}  // namespace tegula::exporting
