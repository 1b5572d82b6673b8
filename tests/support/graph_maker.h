#pragma once

#include <random>

#include "graph/builder.h"
#include "graph/copies.h"

namespace tegula::testing {

/// Padding that keeps one output per stride, as TFLite's SAME does for an odd kernel.
WindowAxis centred(int64_t size, int64_t stride = 1, int64_t dilation = 1);

/// How a quantized convolution differs from the usual.
struct Arithmetic {
  int32_t weight_zero_point = 0;
  Rounding rounding = Rounding::kTwice;
};

/// Builds int8, int16 or float32 graphs with seeded weights and scales, one layer per call. Scales
/// are chosen so that results spread over the type, since saturated outputs would hide errors.
class GraphMaker {
 public:
  explicit GraphMaker(uint32_t seed, DType type = DType::kInt8) : random_(seed), type_(type) {}

  TensorId input(Shape shape);
  TensorId constant(Shape shape);
  TensorId convolution(TensorId x, Window window, int64_t channels, int64_t groups = 1,
                       Arithmetic arithmetic = {});
  TensorId matmul(TensorId a, TensorId b);
  TensorId pool(TensorId x, Pool::Kind kind, Window window);
  TensorId mean(TensorId x, std::vector<int64_t> axes);
  TensorId reduce(Reduce::Kind kind, TensorId x, std::vector<int64_t> axes);
  TensorId binary(Binary::Kind kind, TensorId a, TensorId b);
  TensorId add(TensorId a, TensorId b) { return binary(Binary::Kind::kAdd, a, b); }
  TensorId lookup(TensorId x);
  TensorId softmax(TensorId x);

  /// A reshape or strided copy, whose output keeps the first input's quantization.
  TensorId move(Primitive op, std::vector<TensorId> inputs);

  /// Several layers of every kind on awkward shapes, with at most about that many values each.
  Graph random_graph(int64_t most_elements) &&;

  Shape shape(TensorId id) const { return builder_.tensor(id).shape; }
  Graph build(std::vector<TensorId> outputs) &&;

 private:
  int64_t between(int64_t low, int64_t high);
  int64_t one_of(std::initializer_list<int64_t> choices);
  bool is_float() const { return type_ == DType::kFloat32; }
  TensorId random_constant(DType type, Shape shape, double largest, int32_t zero_point = 0);
  Tensor activation();
  Multiplier around(double real, Rounding rounding = Rounding::kTwice);
  Rounding random_rounding(int64_t depth);
  Clamp clamp(int32_t zero_point);
  TensorId layer(std::string op_name, Primitive op, std::vector<TensorId> inputs, Tensor output);
  WindowAxis random_axis(int64_t input, bool for_pool);
  TensorId random_convolution(TensorId x, Window window, int64_t channels, int64_t groups = 1);
  TensorId random_binary(TensorId x, TensorId same_shape);
  TensorId random_reduction(TensorId x);
  TensorId random_copy(TensorId x);
  TensorId random_matmul(TensorId x);
  TensorId random_layer(TensorId x, const std::vector<TensorId>& earlier, int64_t most_elements);

  std::mt19937 random_;
  DType type_;
  GraphBuilder builder_;
  int layers_ = 0;
};

/// One convolution of an NHWC input.
Graph one_convolution(Shape input, Window window, int64_t channels, int64_t groups = 1);

}  // namespace tegula::testing
