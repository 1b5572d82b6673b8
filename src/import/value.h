#pragma once

#include <functional>

#include "graph/graph.h"
#include "import/budget.h"
#include "import/refusal.h"

namespace tegula::importing {

class Assembler;

/// A tensor as an importer handles it: computed by the graph, constant, or empty.
struct Value : Tensor {
  Assembler* assembler = nullptr;  ///< Set for a computed value, with its id.
  TensorId id = 0;
  /// Of a constant that is quantized along an axis. Otherwise they are empty.
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  int64_t scale_axis = 0;
  bool is_float64 = false;  ///< An int64 that holds the bits of a float64.
  /// A constant that one run has computed, or been given. Stages take it as an input.
  bool is_data = false;

  int64_t rank() const { return std::ssize(shape); }
  bool is_empty() const { return elements() == 0; }
  bool is_float() const { return type == DType::kFloat32 || is_float64; }
  bool is_quantized() const {
    return scale != 0 && (type == DType::kInt8 || type == DType::kInt16);
  }

  /// The size of an axis, which may count from the end.
  int64_t size(int64_t axis) const;
  void expect_rank(int64_t wanted) const;
};

/// Only a type, to say what a result should be like.
Value kind(DType type, float scale = 0, int32_t zero_point = 0);
Value float64_kind();

/// With the type and quantization of `like`. Element i has the stored value `element(i)`.
Value constant(const Value& like, const Shape& shape,
               const std::function<double(int64_t)>& element);
Value filled(const Value& like, const Shape& shape, double stored);
/// Exact, even past 2^53.
Value integer_list(const Shape& values, DType type = DType::kInt32);

/// With no data. Every new shape passes through here: apart from sizes of 0, it must be a good one.
Value empty(const Value& like, const Shape& shape);
inline void check_possibly_empty(const Shape& shape) { must(check_possibly_empty_shape(shape)); }

/// Pays for handing a value on, which copies its name and scales.
void spend_on_copy(const Value& value);

/// As a constant. A stage is compiled for the value of an input that is asked for in this way. Any
/// other computed value ends the stage, and `what` names it in that refusal.
Value known(const Value& value, std::string_view what);

/// The stored values of a constant or empty tensor of integers.
Shape exact_integers_of(const Value& value);
/// The same as sizes, axes or indices, which stop just past the largest that there can be.
Shape integers_of(const Value& value);

/// The stored values of a constant, and the only one of a constant that must have just one.
std::vector<double> numbers_of(const Value& value);
double number_of(const Value& value);

/// The result of the primitive, with the type and quantization of `like`. It is computed at once
/// if every input is constant.
Value apply(Primitive op, const std::vector<Value>& inputs, const Value& like);

/// The same for a primitive with several results.
std::vector<Value> apply_for_all(Primitive op, const std::vector<Value>& inputs,
                                 const std::vector<Value>& likes);

/// Says that the current layer has computed `output` from `inputs` as `op` does. Gives `output`.
Value as_composite(CompositeOp op, const std::vector<Value>& inputs, const Value& output);

}  // namespace tegula::importing
