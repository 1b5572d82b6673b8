#pragma once

#include "embedded/binary.h"

namespace tegula::kernels {

/// Approximates a quantized addition with one fixed-point multiply per input. The estimate is
/// within `margin` of the exact value before its last rounding, so it rounds to the same integer
/// unless it is that close to a tie.
struct SumEstimate {
  static constexpr int64_t kLeastValues = 128;  ///< Fewer do not repay working it out.

  int32_t bits = 0;  ///< Fractional bits; 0 if no estimate is accurate enough.
  int32_t factors[2];
  int32_t start;  ///< The zero points' terms, plus a half for rounding, plus the margin.
  int32_t margin;
};

SumEstimate estimate_sum(const tg_binary& op);

}  // namespace tegula::kernels
