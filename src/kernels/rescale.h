#pragma once

#include <cstdint>

namespace tegula::kernels {

/// Output channels in one block of weights or of rescaling constants.
inline constexpr int64_t kBlock = 8;

struct Rescale {
  int32_t bias[kBlock];
  int32_t fraction[kBlock];
  int32_t exponent[kBlock];  ///< From -31 to 31.
};

struct OutputRange {
  int32_t zero_point;
  int32_t low;
  int32_t high;
};

}  // namespace tegula::kernels
