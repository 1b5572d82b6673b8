#pragma once

#include "import/tflite/translation.h"

namespace tegula::tflite {

/// One operator of the file, as a lowering function sees it. Indices are the operator's own.
class Operator {
 public:
  Operator(const file::Operator& op, Scope& scope);

  const file::Operator& source() const { return op_; }
  Scope& scope() const { return scope_; }
  bool follows(Numerics numerics) const { return scope_.translation.numerics == numerics; }

  /// `a * b / c`, of scales. TFLite 2.19 works it out in float32, and the later runtimes in
  /// float64.
  double ratio(float a, float b, float c) const {
    return follows(Numerics::kTflite) ? a * b / c : static_cast<double>(a) * b / c;
  }

  template <typename Options>
  bool has_options() const {
    return op_.options_type() == file::OptionsTraits<Options>::enum_value &&
           op_.options() != nullptr;
  }
  /// The defaults, where the operator has none of that kind.
  template <typename Options>
  const Options& options() const {
    return *static_cast<const Options*>(has_options<Options>() ? op_.options() : empty_table());
  }

  /// For a custom operator whose options are a C struct: its first so many int32 fields.
  Shape custom_fields(size_t count) const;

  bool has_input(size_t i) const { return i < inputs_.size() && inputs_[i] >= 0; }
  Value input(size_t i = 0) const;
  /// With the quantization that the file declares, which alone has scales along an axis.
  Value input_with_scales(size_t i = 0) const;
  std::optional<Value> optional_input(size_t i) const;
  std::vector<Value> inputs() const;

  /// As `known` gives it.
  Value constant(size_t i, std::string_view role) const;
  Shape integers(size_t i, std::string_view role) const;
  Shape integers(size_t i, std::string_view role, size_t count) const;
  int64_t integer(size_t i, std::string_view role) const { return integers(i, role, 1)[0]; }

  size_t output_count() const { return outputs_.size(); }
  /// What the result must be like. Its shape is the file's, which may be stale.
  Value output(size_t i = 0) const;
  /// A float16 tensor is held as float32, so its kind does not tell.
  bool gives_float16() const;
  void produce(const Value& value, size_t i = 0) const;
  void produce_all(const std::vector<Value>& values) const;

  /// Gives an input that is a variable tensor its next value.
  void update(size_t i, const Value& value) const;

 private:
  static const void* empty_table();
  int32_t output_index(size_t i) const;

  const file::Operator& op_;
  Scope& scope_;
  std::vector<int32_t> inputs_;
  std::vector<int32_t> outputs_;
};

/// Refuses an integer tensor with no single scale.
const Value& quantized(const Value& value);

/// From real limits to those of the stored values of `output`.
Clamp stored_range(Clamp real, const Value& output);
Clamp clamp_for(file::Activation activation, const Value& output);

/// A fused activation of any kind, on floats.
Value activate(const Value& value, file::Activation activation);

/// The floats that a quantized value stands for. Floats stay as they are.
Value dequantize(const Value& value);

/// The scales and zero points of a tensor that is quantized along an axis, as floats to broadcast.
std::pair<Value, Value> along_axis(const Value& declared, int64_t rank);

}  // namespace tegula::tflite
