#pragma once

#include "import/onnx/model.h"
#include "import/onnx/operand.h"

namespace tegula::onnx {

struct Results : std::vector<Operand> {
  Results(const Value& value) : vector{Operand(value)} {}
  Results(const Operand& operand) : vector{operand} {}
  Results(std::vector<Operand> operands) : vector(std::move(operands)) {}
};

using Inputs = std::vector<std::optional<Operand>>;

/// One operator as its lowering sees it. Whatever is missing or of the wrong kind is refused.
struct Operator {
  Scope& scope;
  int64_t opset;
  Inputs inputs;
  Attributes attributes;
  std::vector<std::string> outputs;
  /// The 8-bit type and quantization that every reader gives the first output, if there is one.
  std::optional<Value> target;

  bool has_input(size_t i) const { return i < inputs.size() && inputs[i]; }
  bool wants_output(size_t i) const { return i < outputs.size() && !outputs[i].empty(); }
  const Operand& operand(size_t i = 0) const;
  std::optional<Operand> optional(size_t i) const {
    return has_input(i) ? inputs[i] : std::nullopt;
  }
  std::vector<Operand> operands(size_t first = 0) const;
  Value input(size_t i = 0) const { return operand(i).value(); }
  /// As `known` gives it.
  Value constant(size_t i, std::string_view what) const;
  /// For an operator whose inputs hardly ever repeat, so that no stage is compiled for them.
  void require_values() const;

  bool has(std::string_view name) const { return attributes.contains(name); }
  const Attribute& attribute(std::string_view name) const;
  int64_t integer(std::string_view name, std::optional<int64_t> otherwise = {}) const;
  bool flag(std::string_view name, bool otherwise = false) const {
    return integer(name, otherwise ? 1 : 0) != 0;
  }
  float real(std::string_view name, float otherwise) const;
  std::string text(std::string_view name, std::string_view otherwise) const;
  /// With `count`, it must have that many, and is by default that many times `otherwise`.
  Shape integers(std::string_view name) const;
  Shape integers(std::string_view name, size_t count, int64_t otherwise) const;

  /// Later opsets have made inputs of many attributes. These take whichever is there.
  bool has(size_t i, std::string_view name) const { return has_input(i) || has(name); }
  Shape list(size_t i, std::string_view name) const;
  int64_t single(size_t i, std::string_view name) const;

  /// What another operator gives for those arguments, in the newest opset.
  Results call(std::string_view op, Inputs arguments, Attributes settings = {}) const;
  /// To `call` a step whose results are not this operator's own, and so have no target.
  Operator inner() const { return {scope, opset}; }
};

/// Pay for copies of these, which a loop makes in every round.
void spend_on_copy(const std::vector<std::string>& names);
void spend_on_copy(const Attribute& attribute);
void spend_on_copy(const Attributes& attributes);
using importing::spend_on_copy;

inline Attribute setting(Shape integers) { return {.integers = std::move(integers)}; }
inline Attribute real_setting(float real) { return {.reals = {real}}; }
inline Attribute text_setting(std::string text) { return {.texts = {std::move(text)}}; }

}  // namespace tegula::onnx
