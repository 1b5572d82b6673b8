#include "import/tflite/translation.h"

#include "base/text.h"
#include "import/tflite/ops/table.h"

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
  const auto known = translation.constants.find({&graph, index});
  if (known != translation.constants.end()) return known->second;
  const Value stored = translation.model.stored(graph, index);
  Value value = signed_kind(stored);
  if (ModelFile::tensor(graph, index).is_variable())
    return translation.read(variable_at(index), value);
  if (!value.is_constant() && !value.is_empty()) {
    refuse("nothing computes tensor '{}'", printable(value.name));
  }
  value.data = to_signed(stored).data;
  return translation.constants[{&graph, index}] = value;
}

void Scope::set(int32_t index, const Value& value) {
  spend_on_copy(value);
  if (!values_.emplace(index, value).second) {
    refuse("tensor '{}' is written twice", printable(ModelFile::tensor_name(graph, index)));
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
  lowering->second(Operator(op, *this));
  if (translation.size_trace != nullptr) trace_results(op);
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
  for (size_t i = 0; i < inputs.size(); ++i) callee.define(inputs[i], arguments[i]);
  for (size_t i = 0; i < flatbuffers::VectorLength(callee.graph.operators()); ++i) {
    const file::Operator& op = *callee.graph.operators()->Get(i);
    concerning(fmt::format("{} in subgraph {}", translation.model.name_of(op), subgraph),
               [&] { callee.run(op); });
  }
  std::vector<Value> results;
  for (const int32_t index : copy_of(callee.graph.outputs()))
    results.push_back(callee.value(index));
  return results;
}

}  // namespace tegula::tflite
