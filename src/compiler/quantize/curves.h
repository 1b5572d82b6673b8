#pragma once

#include <map>

#include "graph/graph.h"

namespace tegula::quantize {

/// A float tensor as a function of one quantized tensor. A chain of such functions is one lookup,
/// which rounds once.
struct Curve {
  /// The tensor's own real values.
  Curve(TensorId id, const Tensor& steps);

  void apply(const Unary& op);
  /// `other` is a curve of the same source, or else one number.
  void apply(const Binary& op, std::span<const float> other, bool other_is_first);

  TensorId source = 0;
  std::vector<float> values;  ///< By the source's bits.
};

/// Makes the tables of curves, and remembers them, since the search builds many graphs.
class Tables {
 public:
  /// Where TFLite has an operator for the function, these are that operator's results.
  Tensor of(const Curve& curve, const Tensor& input, const Tensor& output);

 private:
  std::map<std::tuple<uint64_t, float, int32_t, float, int32_t>, Constant> known_;
};

/// A constant of the real numbers, with the type and steps of `like`.
Tensor in_steps(std::span<const float> reals, Tensor like);

}  // namespace tegula::quantize
