#include "import/assembler.h"

#include <algorithm>

#include "base/table.h"
#include "base/text.h"
#include "graph/copies.h"
#include "graph/needed.h"

namespace tegula::importing {
namespace {

bool only_broadcasts(const Primitive& op, const Shape& from) {
  const auto* copy = std::get_if<StridedCopy>(&op);
  if (copy == nullptr || copy->boxes.size() != 1 || copy->fill || from.size() != copy->shape.size())
    return false;
  const StridedCopy::Box& box = copy->boxes[0];
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const bool is_whole = from[axis] == copy->shape[axis] && box.source_step[axis] == 1;
    if (copy->source_axes[axis] != static_cast<int64_t>(axis) || !(is_whole || from[axis] == 1))
      return false;
  }
  return true;
}

}  // namespace

Value Assembler::value_of(TensorId id, const Value& like) {
  Value value{tensor(id), this, id};
  value.is_unsigned = like.is_unsigned;
  value.is_float64 = like.is_float64;
  return value;
}

TensorId Assembler::id_of(const Value& value) {
  if (value.assembler != nullptr) return value.id;
  const ConstantKey key{value.data.identity(), value.type, value.shape, value.scale,
                        value.zero_point};
  if (const auto known = constants_.find(key); known != constants_.end()) return known->second;
  return constants_[key] = must(add_constant(value));
}

const Node* Assembler::maker_in_layer(const Value& value) const {
  const auto found = value.assembler != nullptr ? unnamed_.find(value.id) : unnamed_.end();
  if (found == unnamed_.end()) return nullptr;
  const Node& node = graph_.nodes[found->second];
  return node.layer + 1 == graph_.layers.size() ? &node : nullptr;
}

Value Assembler::input(const Value& declared) {
  if (std::ranges::count(declared.shape, 0) > 0)
    needs_values("input '{}' is empty", printable(declared.name));
  return value_of(must(add_input(declared)), declared);
}

std::vector<Value> Assembler::add(Primitive op, const std::vector<Value>& inputs,
                                  const std::vector<Value>& likes) {
  check_operator_count(std::ssize(graph_.nodes) + 1, "operations once lowered and unrolled");
  // The result and each copy of it have the layer's name.
  Budget::spend(std::ssize(graph_.layers.back().name), 2);
  std::vector<TensorId> ids;
  ids.reserve(inputs.size());
  for (const Value& input : inputs) ids.push_back(id_of(input));
  std::vector<Tensor> outputs;
  for (const Value& like : likes)
    outputs.emplace_back(empty(like, {})).name = graph_.layers.back().name;
  std::vector<Value> results;
  for (const TensorId id :
       must(add_node_with_outputs(std::move(op), std::move(ids), std::move(outputs)))) {
    unnamed_[id] = graph_.nodes.size() - 1;
    results.push_back(value_of(id, likes[results.size()]));
  }
  const Node& node = graph_.nodes.back();
  if (inputs.size() == 1 && only_broadcasts(node.op, inputs[0].shape))
    broadcast_sources_[node.outputs[0]] = node.inputs[0];
  return results;
}

std::optional<Value> Assembler::before_broadcast(const Value& value) {
  const auto found = broadcast_sources_.find(value.id);
  return found != broadcast_sources_.end() ? std::optional(value_of(found->second, value))
                                           : std::nullopt;
}

void Assembler::mark_composite(CompositeOp op, const std::vector<Value>& inputs,
                               const Value& output) {
  std::vector<TensorId> ids;
  for (const Value& input : inputs) ids.push_back(id_of(input));
  add_composite(op, std::move(ids), output.id);
}

std::optional<std::pair<Value, Value>> Assembler::lookup_behind(const Value& value) {
  const Node* node = maker_in_layer(value);
  if (node == nullptr || !std::holds_alternative<Lookup>(node->op)) return std::nullopt;
  return std::pair{value_of(node->inputs[0], {}), Value{graph_.input(*node, 1)}};
}

Value Assembler::named(const Value& value, const Value& declared) {
  if (value.type != declared.type) {
    refuse("it gives {}, but tensor {} is {}", name_of(value.type), quoted_name(declared.name),
           name_of(declared.type));
  }
  if (value.assembler == nullptr) {
    Value result = declared;
    result.shape = value.shape;
    result.data = value.data;
    result.is_data = value.is_data;
    return result;
  }
  const bool is_ready = maker_in_layer(value) != nullptr && value.scale == declared.scale &&
                        value.zero_point == declared.zero_point;
  const TensorId id = is_ready ? value.id : add_one(Reshape{value.shape}, value, declared).id;
  unnamed_.erase(id);
  graph_.tensors[id].name = declared.name;
  graph_.tensors[id].alias = declared.alias;
  graph_.tensors[id].is_unsigned = declared.is_unsigned;
  graph_.tensors[id].source_axes = declared.source_axes;
  return value_of(id, declared);
}

void Assembler::forget_idle_layer() {
  if (graph_.nodes.empty() || graph_.nodes.back().layer + 1 < graph_.layers.size()) {
    graph_.layers.pop_back();
  }
}

void Assembler::abandon_layer() {
  for (; !graph_.nodes.empty() && graph_.nodes.back().layer + 1 == graph_.layers.size();
       graph_.nodes.pop_back()) {
    for (const TensorId id : graph_.nodes.back().outputs) unnamed_.erase(id);
  }
  graph_.layers.pop_back();
}

Value Assembler::computed(const Value& value, const Value& declared) {
  if (value.is_empty()) needs_values("tensor {} is empty", quoted_name(declared.name));
  const bool is_ready = maker_in_layer(value) != nullptr;
  return named(is_ready ? value : add_one(whole_copy(value.shape), value, value), declared);
}

std::pair<size_t, Value> Assembler::add_state(const Value& initial) {
  Tensor current = initial;
  current.data = {};
  const TensorId id = must(add_tensor(std::move(current)));
  graph_.states.push_back({id, id, initial.data.decoded()});
  return {graph_.states.size() - 1, value_of(id, initial)};
}

void Assembler::set_state(size_t number, const Value& next) {
  // A copy, since the value may be a constant, an input or another state, or only rename one.
  graph_.states[number].next = add_one(whole_copy(next.shape), next, next).id;
}

Graph Assembler::build(const std::vector<Value>& outputs) && {
  for (size_t number = 0; number < graph_.states.size(); ++number) {
    const State state = graph_.states[number];
    if (state.next == state.current) set_state(number, value_of(state.current, {}));
  }
  for (const Value& output : outputs) graph_.outputs.push_back(id_of(output));
  remove_unneeded_nodes(graph_);
  std::vector<TensorId> ids = graph_.outputs;
  return must(std::move(*this).GraphBuilder::build(std::move(ids)));
}

}  // namespace tegula::importing
