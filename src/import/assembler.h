#pragma once

#include <map>
#include <unordered_map>

#include "graph/builder.h"
#include "import/value.h"

namespace tegula::importing {

/// How the graph may differ from one that every backend and tool can take.
struct Freedom {
  /// A longer loop stays a loop, which only the host runs.
  int64_t most_unrolled_rounds = INT64_MAX;
  /// A branch on the data, or a long loop whose rounds differ, is then refused as one that needs
  /// values, where it could also be written out.
  bool may_run_in_stages = false;
  /// For the quantizer, which finishes a model that is quantized only in part.
  bool keeps_float_products = false;
};

/// Collects the nodes behind an importer's values.
class Assembler : private GraphBuilder {
 public:
  explicit Assembler(Freedom its_freedom = {}) : freedom(its_freedom) {}

  const Freedom freedom;
  /// For a stage: gives the value of a tensor that is one of its inputs, and otherwise nothing.
  std::function<Constant(TensorId)> reveal;
  std::vector<int64_t> open_loops;  ///< The rounds of those that are being lowered.

  using GraphBuilder::begin_layer;

  Value input(const Value& declared);
  std::vector<Value> add(Primitive op, const std::vector<Value>& inputs,
                         const std::vector<Value>& likes);
  void mark_composite(CompositeOp op, const std::vector<Value>& inputs, const Value& output);

  /// The input and table of the lookup that made `value` in the current layer, if one did.
  std::optional<std::pair<Value, Value>> lookup_behind(const Value& value);

  /// What `value` is a broadcast of, with the same rank, if it is one.
  std::optional<Value> before_broadcast(const Value& value);

  /// The same elements under the name and quantization of `declared`.
  Value named(const Value& value, const Value& declared);

  /// Whether the current layer made the value, and has given it no name.
  bool is_new(const Value& value) const { return maker_in_layer(value) != nullptr; }

  /// Takes back `begin_layer`, unless the layer has nodes.
  void forget_idle_layer();
  /// Takes it back with its nodes, whose values must not be used again.
  void abandon_layer();

  /// As `named`, and computed by a node even if `value` is a constant, an input or a state.
  Value computed(const Value& value, const Value& declared);

  /// Gives the state's number, and its value at the start of a run.
  std::pair<size_t, Value> add_state(const Value& initial);
  void set_state(size_t number, const Value& next);

  /// Leaves out the nodes that neither an output nor a state needs.
  Graph build(const std::vector<Value>& outputs) &&;

 private:
  Value value_of(TensorId id, const Value& like);
  Value add_one(Primitive op, const Value& input, const Value& like) {
    return add(std::move(op), {input}, {like})[0];
  }
  TensorId id_of(const Value& value);
  const Node* maker_in_layer(const Value& value) const;

  using ConstantKey = std::tuple<const void*, DType, Shape, float, int32_t>;
  std::map<ConstantKey, TensorId> constants_;
  // The node behind each result that has no name yet.
  std::unordered_map<TensorId, size_t> unnamed_;
  std::unordered_map<TensorId, TensorId> broadcast_sources_;
};

}  // namespace tegula::importing
