#include "import/onnx/operator.h"

#include <algorithm>

#include "import/onnx/ops/table.h"

namespace tegula::onnx {
namespace {

template <typename T>
const T& only(const std::vector<T>& values, std::string_view name) {
  if (values.size() != 1) refuse("'{}' must be one value of the right type", name);
  return values[0];
}

}  // namespace

void spend_on_copy(const std::vector<std::string>& names) {
  for (const std::string& name : names) Budget::spend(kItemWork + std::ssize(name));
}

void spend_on_copy(const Attribute& attribute) {
  Budget::spend(kOperandWork + std::ssize(attribute.stands_for));
  Budget::spend(std::ssize(attribute.integers) + std::ssize(attribute.reals), kItemWork);
  spend_on_copy(attribute.texts);
}

void spend_on_copy(const Attributes& attributes) {
  for (const auto& [name, attribute] : attributes) {
    Budget::spend(std::ssize(name));
    spend_on_copy(attribute);
  }
}

const Operand& Operator::operand(size_t i) const {
  if (!has_input(i)) refuse("its input {} is missing", i);
  return *inputs[i];
}

std::vector<Operand> Operator::operands(size_t first) const {
  std::vector<Operand> all;
  for (size_t i = first; i < std::max<size_t>(inputs.size(), 1); ++i) all.push_back(operand(i));
  return all;
}

Value Operator::constant(size_t i, std::string_view what) const {
  const Operand& x = operand(i);
  return x.is_computed() ? x.with(known(x.stored(), what)).value() : x.value();
}

void Operator::require_values() const {
  for (const std::optional<Operand>& x : inputs) {
    if (x && x->is_computed()) needs_values("the size of its result depends on the data");
  }
}

const Attribute& Operator::attribute(std::string_view name) const {
  const auto found = attributes.find(name);
  if (found == attributes.end()) refuse("'{}' is missing", name);
  return found->second;
}

int64_t Operator::integer(std::string_view name, std::optional<int64_t> otherwise) const {
  return otherwise && !has(name) ? *otherwise : only(integers(name), name);
}

float Operator::real(std::string_view name, float otherwise) const {
  return has(name) ? only(attribute(name).reals, name) : otherwise;
}

std::string Operator::text(std::string_view name, std::string_view otherwise) const {
  return has(name) ? only(attribute(name).texts, name) : std::string(otherwise);
}

Shape Operator::integers(std::string_view name) const {
  Shape values = attribute(name).integers;
  // As in `integers_of`, so that no sum or product of two overflows.
  for (int64_t& value : values) value = std::clamp(value, -kMaxElements - 1, kMaxElements + 1);
  return values;
}

Shape Operator::integers(std::string_view name, size_t count, int64_t otherwise) const {
  Shape values = has(name) ? integers(name) : Shape();
  if (values.empty()) values.assign(count, otherwise);
  if (values.size() != count) refuse("'{}' has {} values, not {}", name, values.size(), count);
  return values;
}

Shape Operator::list(size_t i, std::string_view name) const {
  if (!has_input(i)) return integers(name);
  const Value values = constant(i, name);
  Budget::spend(values.elements(), kItemWork);
  return integers_of(values);
}

int64_t Operator::single(size_t i, std::string_view name) const {
  return only(list(i, name), name);
}

Results Operator::call(std::string_view op, Inputs arguments, Attributes settings) const {
  spend_on_copy(outputs);
  return lowerings().find(op)->second.lower(
      {scope, INT64_MAX, std::move(arguments), std::move(settings), outputs, target});
}

}  // namespace tegula::onnx
