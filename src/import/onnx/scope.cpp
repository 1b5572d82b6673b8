#include "import/onnx/scope.h"

#include <algorithm>
#include <array>

#include "base/table.h"
#include "base/text.h"
#include "import/empty.h"
#include "import/onnx/selection.h"
#include "import/onnx/stages.h"
#include "import/onnx/tensors.h"

namespace tegula::onnx {
namespace {

// Quantizing before one of these gives what quantizing after it does.
bool commutes_with_quantizing(const SourceNode& node) {
  constexpr std::array<std::string_view, 11> kOperators = {
      "Clamp", "Clip",    "ReLU",    "Flatten",   "Identity", "MaxPool",
      "Relu",  "Reshape", "Squeeze", "Transpose", "Unsqueeze"};
  return node.domain.empty() && std::ranges::count(kOperators, std::string_view(node.op)) > 0;
}

bool ends_in_softmax_of_rows(const NeededNodes& needed, const std::string& name,
                             bool may_cast = true) {
  return std::ranges::any_of(needed.readers_of(name), [&](const SourceNode* reader) {
    if (reader == nullptr || reader->outputs.empty()) return false;
    if (reader->op == "Cast")
      return may_cast && ends_in_softmax_of_rows(needed, reader->outputs[0], false);
    const auto axis = reader->attributes.find("axis");
    return reader->op == "Softmax" &&
           (axis == reader->attributes.end() || axis->second.integers == Shape{-1} ||
            axis->second.integers == Shape{3});
  });
}

// These give the right bits for a uint64 when they take it for an int64.
bool ignores_sign(const SourceNode& node) {
  static const std::vector<std::string> operators = split(
      "Add BitCast BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Cast CastLike Compress "
      "Concat CumSum Equal Expand "
      "Flatten Gather GatherElements GatherND Identity Loop Mul NonZero Pad ReduceSum Reshape "
      "ReverseSequence Scan "
      "SequenceConstruct SequenceInsert Shape Size Slice Split Squeeze Sub Tile Transpose Trilu "
      "Unsqueeze Where",
      ' ');
  return std::ranges::count(operators, node.op) > 0;
}

}  // namespace

const NeededNodes& Program::needed_in(const Subgraph& graph) const {
  const std::lock_guard lock(mutex_);
  return needed_.try_emplace(&graph, graph, graph.outputs).first->second;
}

NeededNodes::NeededNodes(const Subgraph& graph, const std::vector<std::string>& outputs)
    : nodes(needed_nodes(graph, outputs)) {
  readers.reserve(graph.nodes.size());
  for (const SourceNode& node : graph.nodes) {
    for (const std::string& name : names_read_by(node)) readers[name].push_back(&node);
    written.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const std::string& name : outputs) readers[name].push_back(nullptr);
  for (const SourceNode* node : nodes) positions.emplace(node, positions.size());
}

std::span<const SourceNode* const> NeededNodes::readers_of(const std::string& name) const {
  const auto found = readers.find(name);
  if (found == readers.end()) return {};
  return found->second;
}

std::optional<Operand> Scope::find(const std::string& name) {
  if (name.empty()) return std::nullopt;
  Budget::spend(kItemWork + std::ssize(name));
  if (const auto known = values_.find(name); known != values_.end()) {
    if (known->second) spend_on_copy(known->second->stored());
    return known->second;
  }
  if (before_ != nullptr) {
    const std::optional<Operand> found = before_->find(name);
    return values_[name] = !found || before_->is_initializer(name)
                               ? found
                               : operand_of(translation_.draft->read(name));
  }
  if (const auto stored = graph_.constants.find(name); stored != graph_.constants.end()) {
    const Initializer* const source = &stored->second;
    if (!translation_.constants.contains(source)) {
      Value value = concerning(fmt::format("tensor {}", quoted_name(name)), source->decode);
      value.name = name;
      translation_.constants.emplace(source, Operand(std::move(value)).typed(source->type, true));
    }
    return values_[name] = translation_.constants.at(source);
  }
  if (outer_ == nullptr) refuse("nothing computes tensor {}", quoted_name(name));
  return outer_->find(name);
}

// A tensor that this graph has yet to compute hides any of its name around it.
bool Scope::is_known(const std::string& name) const {
  if (name.empty() || values_.contains(name) || graph_.constants.contains(name)) return true;
  if (before_ != nullptr) return before_->is_known(name);
  return !needed_.written.contains(name) && outer_ != nullptr && outer_->is_known(name);
}

bool Scope::is_initializer(const std::string& name) const {
  const auto is_input = [&] { return std::ranges::count(graph_.inputs, name, &Port::name) > 0; };
  if (graph_.constants.contains(name)) return !needed_.written.contains(name) && !is_input();
  return !values_.contains(name) && outer_ != nullptr && outer_->is_initializer(name);
}

bool Scope::feeds_data_to(const Attribute& graph) {
  return std::ranges::any_of(
      names_read_by({.attributes = {{"", graph}}}), [&](const std::string& name) {
        const std::optional<Operand> found = graph.home == this ? find(name) : std::nullopt;
        return found && found->is_computed();
      });
}

Operand Scope::operand(const std::string& name) {
  const std::optional<Operand> found = find(name);
  if (!found) refuse("nothing computes tensor {}", quoted_name(name));
  return *found;
}

void Scope::set(const std::string& name, const Operand& value) {
  spend_on_copy(value.stored());
  if (!values_.emplace(name, value).second) refuse("tensor {} is written twice", quoted_name(name));
}

Operator Scope::operator_for(const SourceNode& node) {
  spend_on_copy(node.inputs);
  spend_on_copy(node.outputs);
  spend_on_copy(node.attributes);
  Operator op{*this, opset_, {}, {}, node.outputs};
  for (const auto& [name, value] : node.attributes) {
    if (value.stands_for.empty()) {
      op.attributes[name] = value;
      op.attributes[name].home = this;
    } else if (const auto given = settings_.find(value.stands_for); given != settings_.end()) {
      spend_on_copy(given->second);
      op.attributes[name] = given->second;
    }
  }
  return op;
}

std::optional<Value> Scope::target_of(const std::string& name, int depth) {
  constexpr int kFarthest = 4;
  Budget::spend(kItemWork + std::ssize(name));
  std::optional<Value> shared;
  for (const SourceNode* reader : needed_.readers_of(name)) {
    if (reader == nullptr || reader->inputs.empty() || reader->inputs[0] != name ||
        reader->outputs.empty() ||
        translation_.program.model.functions.contains(reader->full_name()))
      return {};
    std::optional<Value> own;
    const auto lowering = translation_.program.lowerings.find(reader->full_name());
    if (lowering != translation_.program.lowerings.end() && lowering->second.quantization) {
      Operator op = operator_for(*reader);
      op.inputs.resize(1);
      for (size_t i = 1; i < reader->inputs.size(); ++i) {
        const std::string& input = reader->inputs[i];
        if (!is_known(input)) return {};
        op.inputs.push_back(find(input));
      }
      own = lowering->second.quantization(op);
    } else if (commutes_with_quantizing(*reader) && depth < kFarthest) {
      own = target_of(reader->outputs[0], depth + 1);
    }
    if (!own || own->type != DType::kInt8 || (shared && !is_quantized_alike(*own, *shared)))
      return {};
    shared = own;
  }
  return shared;
}

Results Scope::lower(const SourceNode& node, const Operator& op) {
  const std::string name = node.full_name();
  Budget::spend(std::ssize(name));
  const auto function = translation_.program.model.functions.find(name);
  if (function != translation_.program.model.functions.end()) {
    return call(function->second, op.inputs, op.attributes, nullptr);
  }
  // A graph that is a function's default attribute has not been checked for support.
  const auto lowering = translation_.program.lowerings.find(name);
  if (lowering == translation_.program.lowerings.end()) refuse("this operator is not supported");
  const auto is_sequence = [](const std::optional<Operand>& x) { return x && x->is_sequence(); };
  if (!lowering->second.takes_sequences && std::ranges::any_of(op.inputs, is_sequence))
    refuse("it needs tensors, not a sequence");
  const auto has = [&](const auto& test) {
    return std::ranges::any_of(op.inputs, [&](const std::optional<Operand>& x) {
      return x && !x->is_sequence() && test(*x);
    });
  };
  const auto is_uint64 = [](const Operand& x) { return x.source_type() == kUInt64Code; };
  if (has(is_uint64) && !ignores_sign(node)) {
    Operator checked = op;
    for (std::optional<Operand>& x : checked.inputs) {
      if (x && !x->is_sequence() && is_uint64(*x)) x = below_sign_bit(*x);
    }
    return lowering->second.lower(checked);
  }
  if (lowering->second.takes_sequences ||
      !has([](const Operand& x) { return x.stored().is_empty(); }))
    return lowering->second.lower(op);
  try {
    return lowering->second.lower(op);
  } catch (const Refusal& refusal) {
    if (refusal.error.cause == Cause::kNeedsValues) throw;
    if (std::optional<Results> results = lower_on_empty(lowering->second, op)) return *results;
    throw;
  }
}

std::optional<Results> Scope::lower_on_empty(const Lowering& lowering, const Operator& op) {
  // An empty list after the first input may only mean that it is left out.
  for (const bool keeps_lists : {false, true}) {
    std::vector<Operand> likes;
    const auto shapes = empty_shapes_from([&](Assembler& scratch, const StandIn& stand_in) {
      Translation translation{translation_.program, &scratch};
      Scope scope(translation, graph_, needed_);
      Operator probe{scope, op.opset, op.inputs, op.attributes, op.outputs};
      for (std::optional<Operand>& x : probe.inputs) {
        const bool is_kept_list = keeps_lists && &x != probe.inputs.data() && x && x->rank() == 1 &&
                                  x->stored().is_empty();
        if (x && !is_kept_list && (x->is_computed() || x->stored().is_empty()))
          x = x->with(stand_in(x->stored())).typed(x->source_type());
      }
      std::vector<Shape> sizes;
      likes.clear();
      for (const Operand& result : lowering.lower(probe)) {
        sizes.push_back(result.shape());
        likes.push_back(Operand(empty(result.plain().stored(), {0})).typed(result.source_type()));
      }
      return sizes;
    });
    if (!shapes) continue;
    for (size_t i = 0; i < likes.size(); ++i)
      likes[i] = Operand(empty(likes[i].stored(), (*shapes)[i])).typed(likes[i].source_type());
    return likes;
  }
  return std::nullopt;
}

void Scope::run_layer(const SourceNode& node, const std::function<void()>& after) {
  const Layer layer = layer_of(node);
  Budget::spend(std::ssize(layer.node) + std::ssize(layer.module));
  assembler()->begin_layer(layer);
  run(node);
  after();
  // Arithmetic on shapes and weights is no part of a run.
  if (!operand(layer.name).is_computed()) assembler()->forget_idle_layer();
}

void Scope::run(const SourceNode& node) {
  Budget::count_step();
  running_ = &node;
  Operator op = operator_for(node);
  for (const std::string& name : node.inputs) op.inputs.push_back(find(name));
  if (!node.outputs.empty()) op.target = target_of(node.outputs[0]);
  // A bias of attention is often stored with its heads last, and must not turn the scores too.
  if (node.op == "Add" && op.has_input(0) && op.has_input(1) && !node.outputs.empty() &&
      op.operand().rank() == 4 && op.operand().places() == Operand::same_places(4) &&
      op.operand(1).rank() == 4 && ends_in_softmax_of_rows(needed_, node.outputs[0]))
    op.inputs[1] = op.operand(1).movable().in_order();

  const Results results =
      growth() != nullptr
          ? growth()->lower(node, op, [&](const Operator& own) { return lower(node, own); })
          : lower(node, op);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    if (i >= results.size()) {
      if (needed_.readers_of(node.outputs[i]).empty()) continue;
      refuse("its output {} ('{}') is not supported", i, printable(node.outputs[i]));
    }
    Operand result = inheriting(results[i], op.optional(0));
    if (names_results_ && assembler() != nullptr &&
        translation_.assembler->is_new(result.stored())) {
      Value declared = empty(result.stored(), {});
      declared.name = node.outputs[i];
      if (result.places() != Operand::same_places(result.rank()))
        declared.source_axes = result.places();
      result = result.with(translation_.assembler->named(result.stored(), declared))
                   .typed(result.source_type(), result.is_rounded());
    }
    set(node.outputs[i], result);
    if (translation_.size_trace == nullptr) continue;
    translation_.size_trace->add(node.outputs[i], result.shape(), result.stored(), [&] {
      std::vector<Value> operands;
      for (const std::optional<Operand>& input : op.inputs) {
        if (input) operands.push_back(input->stored());
      }
      return operands;
    });
  }
}

std::vector<Operand> Scope::call(const Subgraph& graph, const Inputs& arguments,
                                 Attributes settings, Scope* outer) {
  if (depth_ == kMostNestedCalls) refuse("its calls nest past the limit of {}", kMostNestedCalls);
  if (arguments.size() > graph.inputs.size()) {
    refuse("it gives {} inputs to a graph that takes {}", arguments.size(), graph.inputs.size());
  }
  Budget::count_step();
  spend_on_copy(settings);
  spend_on_copy(graph.defaults);
  const NeededNodes& needed = translation_.program.needed_in(graph);
  Scope callee(translation_, graph, needed);
  callee.outer_ = outer;
  callee.opset_ =
      outer != nullptr ? outer->opset_ : graph.opset.value_or(translation_.program.model.opset);
  callee.depth_ = depth_ + 1;
  callee.names_results_ = false;
  callee.settings_ = std::move(settings);
  callee.settings_.insert(graph.defaults.begin(), graph.defaults.end());
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    Budget::spend(kOperandWork + std::ssize(graph.inputs[i].name));
    if (i < arguments.size() && arguments[i]) spend_on_copy(arguments[i]->stored());
    callee.values_[graph.inputs[i].name] = i < arguments.size() ? arguments[i] : std::nullopt;
  }
  if (translation_.driver != nullptr) {
    callee.site_ = site_;
    callee.site_.insert(callee.site_.end(), {running_, &graph});
    ScopeBlock(callee).run_called();
  } else {
    for (const SourceNode* node : needed.nodes)
      concerning(printable(node->op), [&] { callee.run(*node); });
  }
  std::vector<Operand> results;
  Budget::spend(std::ssize(graph.outputs), kTensorWork);
  for (const std::string& name : graph.outputs) results.push_back(callee.operand(name));
  return results;
}

std::vector<Operand> Scope::call(const Attribute& graph, const Inputs& arguments) {
  if (!graph.graph) refuse("an attribute that must be a graph is not");
  Scope* const outer = graph.home != nullptr ? graph.home : this;
  if (&outer->translation_ != &translation_)
    needs_values("it calls a graph from outside its stage");
  return call(*graph.graph, arguments, outer->settings_, outer);
}

}  // namespace tegula::onnx
