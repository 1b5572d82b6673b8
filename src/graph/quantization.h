#pragma once

#include <algorithm>

#include "graph/graph.h"

// Constants of quantized arithmetic that are worked out once, ahead of any run.
namespace tegula {

struct IntegerRange {
  int32_t low;
  int32_t high;
};

/// What an output of that type may hold; for wider types, what int32 may.
IntegerRange range_of(DType type, Clamp clamp = {});

/// Takes any sum of 30 bits or fewer to itself, and by its exponent shifts it right, ties away.
inline constexpr Multiplier kUnitMultiplier{INT32_MAX, 0};

/// For the rules of those names.
Multiplier float64_multiplier(double real);
Multiplier float32_multiplier(float real);

/// A multiplier too small to matter becomes 0. `real` must be finite.
Multiplier to_multiplier(double real);

/// Of each output channel of int8 weights, less their zero point.
std::vector<int64_t> weight_sums(const Tensor& weights);

/// Takes an int32 sum to itself, under `Rounding::kOnce`.
inline bool keeps_sum(Multiplier own) { return std::ldexp(own.fraction, own.exponent - 31) == 1; }

inline bool keeps_sums(const Convolution& op) {
  return op.rounding == Rounding::kOnce && std::ranges::all_of(op.multipliers, keeps_sum);
}

/// A convolution's bias less the input's zero point times each channel's weights. With it, kernels
/// multiply raw bytes, and pad with the zero point. A kernel may add `input_gain` to each input
/// first.
std::vector<int64_t> folded_bias(const Graph& graph, const Node& convolution,
                                 int32_t input_gain = 0);

/// Indexed by the distance from a row's maximum.
std::array<int32_t, 256> softmax_numerators(const Softmax& op);

}  // namespace tegula
