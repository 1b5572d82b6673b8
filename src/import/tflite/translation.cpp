#include "import/tflite/translation.h"

#include "base/table.h"
#include "base/text.h"
#include "import/empty.h"
#include "import/tflite/ops/table.h"
#include "import/tflite/selection.h"
#include "import/tflite/stages.h"

namespace tegula::tflite {
namespace {

bool is_resource(const file::Subgraph& graph, int32_t index) {
  return ModelFile::tensor(graph, index).type() == kResourceCode;
}

Value signed_kind(Value value) {
  if (value.type != DType::kUInt8) return value;
  value.type = DType::kInt8;
  value.is_unsigned = true;
  value.zero_point -= 128;
  for (int32_t& zero_point : value.zero_points) zero_point = std::max(zero_point, 0) - 128;
  return value;
}

}  // namespace

Value Translation::read(const std::string& variable, const Value& declared) {
  Variable& entry = variables_[variable];
  if (entry.current) return *entry.current;
  Value initial =
      entry.initial ? *entry.initial : filled(declared, declared.shape, declared.zero_point);
  if (is_initialising) return initial;
  initial.name = declared.name;
  std::tie(entry.state, entry.current) = assembler.add_state(initial);
  return *entry.current;
}

void Translation::assign(const std::string& variable, const Value& value) {
  Variable& entry = variables_[variable];
  if (is_initialising) {
    if (!value.is_constant()) refuse("a variable's first value is not a constant");
    entry.initial = value;
    return;
  }
  entry.current = value;
  if (entry.state) assembler.set_state(*entry.state, value);
}

std::string Scope::variable_at(int32_t index) const {
  return fmt::format("{} {}", static_cast<const void*>(&graph), index);
}

Value Scope::value(int32_t index) {
  Value found = find(index);
  spend_on_copy(found);
  return found;
}

Value Scope::find(int32_t index) {
  if (const auto found = values_.find(index); found != values_.end()) {
    return found->second = to_signed(found->second);
  }
  if (before_ != nullptr && before_->values_.contains(index)) {
    return values_[index] = to_signed(translation.draft->read(std::to_string(index)).value);
  }
  const auto known = translation.constants.find({&graph, index});
  if (known != translation.constants.end()) return known->second;
  const Value stored = translation.model.stored(graph, index);
  Value value = signed_kind(stored);
  if (ModelFile::tensor(graph, index).is_variable())
    return translation.read(variable_at(index), value);
  if (!value.is_constant() && !value.is_empty()) {
    refuse("nothing computes tensor {}", quoted_name(value.name));
  }
  value.data = to_signed(stored).data;
  return translation.constants[{&graph, index}] = value;
}

void Scope::set(int32_t index, const Value& value) {
  spend_on_copy(value);
  if (!values_.emplace(index, value).second) {
    refuse("tensor {} is written twice", quoted_name(ModelFile::tensor_name(graph, index)));
  }
}

Value Scope::result_kind(int32_t index) const {
  return signed_kind(translation.model.declared(graph, index));
}

void Scope::define(int32_t index, const Value& value) {
  if (is_resource(graph, index)) {
    if (exports.contains(index)) refuse("an output is a variable's handle, which has no value");
    return set(index, value);
  }
  Assembler& assembler = translation.assembler;
  if (const auto exported = exports.find(index); exported != exports.end()) {
    Value declared = translation.model.declared(graph, index);
    declared.alias = first_name(translation.model.signature().outputs, index);
    exported->second = assembler.computed(to_unsigned(value), declared);
    if (!value.is_unsigned && !value.is_constant()) return set(index, *exported->second);
  }
  set(index, assembler.named(value, result_kind(index)));
}

void Scope::run(const file::Operator& op) {
  Budget::count_step();
  const auto lowering = lowerings().find(translation.model.name_of(op));
  if (lowering == lowerings().end()) refuse("this operator is not supported");
  check_complex(op, lowering->first);
  try {
    lowering->second(Operator(op, *this));
  } catch (const Refusal& refusal) {
    if (refusal.error.cause == Cause::kNeedsValues || !run_on_empty(op)) throw;
  }
  if (translation.size_trace != nullptr) trace_results(op);
}

// A complex number is held as the bits of an int64, which only some operators may be given.
void Scope::check_complex(const file::Operator& op, std::string_view name) const {
  for (const auto* side : {op.inputs(), op.outputs()}) {
    for (size_t i = 0; i < flatbuffers::VectorLength(side); ++i) {
      if (side->Get(i) < 0 || ModelFile::tensor(graph, side->Get(i)).type() != kComplexCode)
        continue;
      if (is_one_of<std::string_view>(
              name, {"COMPLEX_ABS", "CONCATENATION", "EXPAND_DIMS", "GATHER", "IMAG", "PACK",
                     "REAL", "RESHAPE", "RFFT2D", "SHAPE", "SLICE", "SPLIT", "SQUEEZE",
                     "STRIDED_SLICE", "TRANSPOSE"}))
        return;
      refuse("it cannot compute in complex64");
    }
  }
}

bool Scope::run_on_empty(const file::Operator& op) {
  std::map<int32_t, Value> given;
  for (const int32_t index : copy_of(op.inputs())) {
    if (values_.contains(index)) given[index] = values_.at(index);
  }
  if (std::ranges::none_of(given, [](const auto& entry) { return entry.second.is_empty(); }) ||
      translation.model.has_variables())
    return false;
  const std::vector<int32_t> outputs = copy_of(op.outputs());
  const auto shapes = empty_shapes_from([&](Assembler& scratch, const StandIn& stand_in) {
    Translation own(translation.model, translation.numerics, scratch);
    Scope probe(own, graph, depth_);
    for (const auto& [index, value] : given)
      probe.set(index, value.is_constant() ? value : stand_in(value));
    probe.run(op);
    std::vector<Shape> sizes;
    for (const int32_t index : outputs) sizes.push_back(probe.value(index).shape);
    return sizes;
  });
  for (size_t i = 0; shapes && i < outputs.size(); ++i)
    define(outputs[i], empty(result_kind(outputs[i]), (*shapes)[i]));
  return shapes.has_value();
}

void Scope::trace_results(const file::Operator& op) {
  for (const int32_t index : copy_of(op.outputs())) {
    const auto made = values_.find(index);
    if (made == values_.end()) continue;
    const Value result = made->second;
    translation.size_trace->add(ModelFile::tensor_name(graph, index), result.shape, result, [&] {
      std::vector<Value> operands;
      for (const int32_t input : copy_of(op.inputs())) {
        if (input >= 0) operands.push_back(value(input));
      }
      return operands;
    });
  }
}

std::vector<Value> Scope::call(int64_t subgraph, const std::vector<Value>& arguments) {
  if (depth_ == kMostNestedCalls) refuse("its calls nest past the limit of {}", kMostNestedCalls);
  Budget::count_step();
  Scope callee(translation, translation.model.subgraph(subgraph), depth_ + 1);
  const std::vector<int32_t> inputs = copy_of(callee.graph.inputs());
  if (inputs.size() != arguments.size()) {
    refuse("subgraph {} takes {} inputs, not {}", subgraph, inputs.size(), arguments.size());
  }
  const bool is_run = translation.driver != nullptr;
  for (size_t i = 0; i < inputs.size(); ++i)
    callee.define(inputs[i], is_run ? as_argument(arguments[i]) : arguments[i]);
  const std::vector<const file::Operator*> operators = operators_of(callee.graph);
  if (is_run) {
    ScopeBlock block(callee, operators, copy_of(callee.graph.outputs()));
    translation.driver->run(block);
  }
  for (size_t i = 0; i < operators.size() && !is_run; ++i) {
    concerning(fmt::format("{} in subgraph {}", translation.model.name_of(*operators[i]), subgraph),
               [&] { callee.run(*operators[i]); });
  }

  std::vector<Value> results;
  for (const int32_t index : copy_of(callee.graph.outputs()))
    results.push_back(callee.value(index));
  return results;
}

}  // namespace tegula::tflite
