#pragma once

#include <span>

#include "kernels/rescale.h"

namespace tegula::kernels {

/// One block's rescaling constants, and the values that the right-shift rules precompute from them.
struct alignas(64) ScalingBlock {
  Rescale rescale;
  /// The right shift that remains after taking the product's high 32 bits. Each group of four lanes
  /// is in the order 0, 2, 1, 3.
  int32_t shift[kBlock];
  /// The sum of both rounding constants, for the even and the odd lanes.
  int64_t rounding[2][kBlock / 2];
};

enum class Scaling : uint8_t {
  kAny,         ///< `tg_rescale`.
  kRightShift,  ///< `tg_rescale`, where every channel shifts right.
  kRectified,   ///< `kRightShift`, where every negative sum is also clamped, as by a ReLU.
  kFloat32,     ///< TG_ROUND_FLOAT32, with finite multipliers.
};

/// Turns 32-bit sums into int8.
struct Requantizer {
  const ScalingBlock* blocks;  ///< `QuadGemm` and `Depthwise` may read one block past the end.
  OutputRange range;
  Scaling scaling;
};

/// Fills in each block's `shift` and `rounding` from its `rescale`, and returns the cheapest rule
/// that is exact for all of them.
Scaling complete(std::span<ScalingBlock> blocks, OutputRange range);

inline constexpr int64_t kWideSums = 32;

/// Turns a block of 64-bit sums into int16 by TG_ROUND_ONCE.
struct WideScaling {
  uint64_t factor[kBlock];
  uint64_t offset[kBlock];  ///< The bias times the factor, plus the rounding constant.
  uint64_t shift[kBlock];

  void place(int64_t lane, int64_t bias, int32_t fraction, int32_t exponent);
};

}  // namespace tegula::kernels
