#include "import/tflite/operator.h"

#include "base/table.h"
#include "base/text.h"
#include "embedded/rounding.h"
#include "graph/copies.h"
#include "graph/quantization.h"
#include "import/arithmetic.h"
#include "import/movement.h"

namespace tegula::tflite {

Operator::Operator(const file::Operator& op, Scope& scope)
    : op_(op), scope_(scope), inputs_(copy_of(op.inputs())), outputs_(copy_of(op.outputs())) {}

const void* Operator::empty_table() {
  // A list of no fields, and after it a table that points back to that list.
  alignas(4) static constexpr std::array<uint8_t, 8> kBytes = {4, 0, 4, 0, 4, 0, 0, 0};
  return &kBytes[4];
}

Shape Operator::custom_fields(size_t count) const {
  const std::vector<uint8_t> bytes = copy_of(op_.custom_options());
  if (bytes.size() < count * sizeof(int32_t)) refuse("its options are missing");
  Shape fields;
  for (size_t i = 0; i < count; ++i)
    fields.push_back(load_unaligned<int32_t>(&bytes[i * sizeof(int32_t)]));
  return fields;
}

Value Operator::input(size_t i) const {
  if (!has_input(i)) refuse("input {} is missing", i);
  return scope_.value(inputs_[i]);
}

Value Operator::input_with_scales(size_t i) const {
  Value value = input(i);
  const Value declared = scope_.result_kind(inputs_[i]);
  std::tie(value.scales, value.zero_points, value.scale_axis) =
      std::tie(declared.scales, declared.zero_points, declared.scale_axis);
  return value;
}

std::optional<Value> Operator::optional_input(size_t i) const {
  if (!has_input(i)) return std::nullopt;
  const Value value = input(i);
  return value.is_empty() ? std::nullopt : std::optional(value);
}

std::vector<Value> Operator::inputs() const {
  std::vector<Value> values;
  for (size_t i = 0; i < inputs_.size(); ++i) values.push_back(input(i));
  return values;
}

Value Operator::constant(size_t i, std::string_view role) const {
  if (!has_input(i)) refuse("its {} input is missing", role);
  return known(input(i), role);
}

Shape Operator::integers(size_t i, std::string_view role) const {
  const Value values = constant(i, role);
  Budget::spend(values.elements(), kItemWork);
  return integers_of(values);
}

Shape Operator::integers(size_t i, std::string_view role, size_t count) const {
  Shape values = integers(i, role);
  if (values.size() != count)
    refuse("its {} input has {} values, not {}", role, values.size(), count);
  return values;
}

int32_t Operator::output_index(size_t i) const {
  if (i >= outputs_.size()) refuse("output {} is missing", i);
  return outputs_[i];
}

Value Operator::output(size_t i) const { return scope_.result_kind(output_index(i)); }

bool Operator::gives_float16() const {
  constexpr int kHalfCode = 1;
  return ModelFile::tensor(scope_.graph, output_index(0)).type() == kHalfCode;
}

void Operator::produce(const Value& value, size_t i) const {
  scope_.define(output_index(i), value);
}

void Operator::produce_all(const std::vector<Value>& values) const {
  if (values.size() != outputs_.size())
    refuse("it has {} outputs, not {}", outputs_.size(), values.size());
  for (size_t i = 0; i < values.size(); ++i) produce(values[i], i);
}

void Operator::update(size_t i, const Value& value) const {
  scope_.translation.assign(scope_.variable_at(inputs_[i]), value);
}

const Value& quantized(const Value& value) {
  if (value.scale == 0) {
    refuse("{} tensor {} needs one scale", name_of(value.type), quoted_name(value.name));
  }
  return value;
}

Clamp stored_range(Clamp real, const Value& output) {
  if (!output.is_quantized()) return real;
  const IntegerRange range = range_of(output.type);
  const auto stored = [&](float limit) {
    return static_cast<float>(
        tg_quantize(limit, output.scale, output.zero_point, range.low, range.high));
  };
  return {stored(real.low), stored(real.high)};
}

Clamp clamp_for(file::Activation activation, const Value& output) {
  switch (activation) {
    case file::Activation::None:
      return {};
    case file::Activation::Relu:
      return stored_range({0, INFINITY}, output);
    case file::Activation::ReluMinus1To1:
      return stored_range({-1, 1}, output);
    case file::Activation::Relu6:
      return stored_range({0, 6}, output);
    default:
      refuse("fused activation {} is not supported", file::EnumNameActivation(activation));
  }
}

Value activate(const Value& value, file::Activation activation) {
  if (activation == file::Activation::Tanh) return unary(Unary::Kind::kTanh, value);
  return clamp(value, clamp_for(activation, value));
}

Value dequantize(const Value& value) {
  const Value real = kind(DType::kFloat32);
  if (value.is_float()) return value;
  if (value.scales.empty() && size_of(value.type) <= 2) {
    return apply(Convert{Convert::Kind::kDequantize}, {quantized(value)}, real);
  }
  const Value stored = apply(Convert{}, {value}, real);
  if (value.scales.empty()) {
    return (stored - number(real, value.zero_point)) * number(real, quantized(value).scale);
  }
  const auto [scales, zero_points] = along_axis(value, value.rank());
  return (stored - zero_points) * scales;
}

std::pair<Value, Value> along_axis(const Value& declared, int64_t rank) {
  Shape shape(rank, 1);
  shape[must(resolve_axis(declared.scale_axis, rank))] = std::ssize(declared.scales);
  const Value real = kind(DType::kFloat32);
  return {constant(real, shape, [&](int64_t i) { return declared.scales[i]; }),
          constant(real, shape, [&](int64_t i) { return declared.zero_points[i]; })};
}

}  // namespace tegula::tflite
