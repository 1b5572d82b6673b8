#pragma once

#include <span>

#include "kernels/rescale.h"

namespace tegula::kernels {

/// A block, with what the shorter rules derive from it.
struct alignas(64) ScalingBlock {
  Rescale rescale;
  /// What is left of the right shift once a product's low half is dropped. Each four lanes are in
  /// the order 0, 2, 1, 3.
  int32_t shift[kBlock];
  int64_t rounding[2][kBlock / 2];  ///< Both roundings' halves, for the even and the odd lanes.
};

enum class Scaling : uint8_t {
  kAny,         ///< `tg_rescale`.
  kRightShift,  ///< The same, where every channel shifts right.
  kRectified,   ///< And where every negative sum clamps, as after a ReLU.
  kFloat32,     ///< TG_ROUND_FLOAT32, with finite multipliers.
};

/// Turns 32-bit sums into int8.
struct Requantizer {
  const ScalingBlock* blocks;  ///< For quads and row pairs, one more must be readable.
  OutputRange range;
  Scaling scaling;
};

/// Derives the rest of each block from its `rescale`, and gives the shortest rule that holds.
Scaling complete(std::span<ScalingBlock> blocks, OutputRange range);

inline constexpr int64_t kWideSums = 32;

/// Turns a block of 64-bit sums into int16 by TG_ROUND_ONCE.
struct WideScaling {
  uint64_t factor[kBlock];
  uint64_t offset[kBlock];  ///< The bias times the factor, and the rounding's half.
  uint64_t shift[kBlock];

  void place(int64_t lane, int64_t bias, int32_t fraction, int32_t exponent);
};

}  // namespace tegula::kernels
