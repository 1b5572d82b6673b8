#pragma once

#include <functional>

#include "graph/graph.h"

// A graph keeps only the multipliers of its integer arithmetic, and a file keeps only scales. These
// go from the one to the other.
namespace tegula::exporting {

inline bool is_same(Multiplier a, Multiplier b) {
  return a.fraction == b.fraction && a.exponent == b.exponent;
}

double real_value(Multiplier multiplier, Rounding rounding);

/// Whether some of its integers are scaled in float32 or rounded to even, as ONNX has it.
bool rounds_as_onnx(const Graph& graph);

/// The tensor's, or 1 where it has none.
inline float scale_or_one(const Tensor& tensor) { return tensor.scale > 0 ? tensor.scale : 1; }

/// A float within a few of `estimate` that `fits`.
std::optional<float> float_near(double estimate, const std::function<bool(float)>& fits);

/// Whether it takes the stored values as the numbers.
inline bool ignores_scales(const Binary& op) {
  return !op.scaling || (op.scaling->rounding == Rounding::kTwice &&
                         (op.chooses_a_value() || op.kind == Binary::Kind::kFloorDivide ||
                          op.kind == Binary::Kind::kFloorModulo));
}

/// The same range in int16, with room for an int8's zero point.
inline Tensor in_16_bits(const Tensor& tensor) {
  return tensor.type == DType::kInt16
             ? tensor
             : Tensor{.type = DType::kInt16, .shape = tensor.shape, .scale = tensor.scale / 128};
}

/// Of both inputs and of the output of a scaled `Binary`. They are the tensors' own, unless the
/// node computes as if they had others, as the gates of an LSTM do.
std::array<float, 3> binary_scales(const Graph& graph, const Node& node);

/// Float weights that are stored as 8-bit or 4-bit steps, in rows with a scale for each block.
struct SteppedWeights {
  Constant steps;  ///< As int8, [rows, depth].
  std::vector<float> scales;
  int64_t block = 1;
  bool is_4_bits = false;
};
std::optional<SteppedWeights> stepped_weights(const Tensor& weights);

/// The bytes of the uint8 values that these int8 ones stand for.
Bytes as_unsigned(const Constant& steps);

/// Two to a byte, the first in the low bits.
Bytes packed_int4(std::span<const int8_t> steps);

}  // namespace tegula::exporting
