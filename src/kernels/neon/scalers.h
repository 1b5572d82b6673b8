#pragma once

#include <arm_neon.h>

#include "kernels/generic/tiles.h"

// Requantization: turns int32 sums into output values.
namespace tegula::kernels::neon {

/// One block of sums.
struct Eight {
  int32x4_t low;
  int32x4_t high;
};

TG_INLINE Eight load(const int32_t* from) { return {vld1q_s32(from), vld1q_s32(from + 4)}; }

/// Wraps on overflow.
TG_INLINE int32x4_t plus(int32x4_t a, int32x4_t b) {
  return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
}

/// `tg_rescale`. The rounding shift rounds ties up, so 1 is first subtracted from negative values.
TG_INLINE int32x4_t rescale(int32x4_t x, int32x4_t fraction, int32x4_t exponent) {
  const int32x4_t zero = vdupq_n_s32(0);
  const int32x4_t right = vminq_s32(exponent, zero);
  x = vqrdmulhq_s32(vshlq_s32(x, vmaxq_s32(exponent, zero)), fraction);
  return vrshlq_s32(vsraq_n_s32(x, vandq_s32(x, right), 31), right);
}

TG_INLINE Eight rescale(Eight x, const Rescale& block) {
  const Eight fraction = load(block.fraction);
  const Eight exponent = load(block.exponent);
  return {rescale(x.low, fraction.low, exponent.low),
          rescale(x.high, fraction.high, exponent.high)};
}

/// `tg_round_to_even`. These forms of minimum and maximum drop a NaN.
TG_INLINE int32x4_t round_to_even(float32x4_t x) {
  const float32x4_t limit = vdupq_n_f32(1 << 30);
  return vcvtnq_s32_f32(vminnmq_f32(vmaxnmq_f32(x, vnegq_f32(limit)), limit));
}

/// Adds the zero point to rescaled values, and narrows them to the output range.
TG_INLINE int8x8_t narrow(Eight x, OutputRange range) {
  const int32x4_t zero_point = vdupq_n_s32(range.zero_point);
  const int16x8_t words =
      vqmovn_high_s32(vqmovn_s32(plus(x.low, zero_point)), plus(x.high, zero_point));
  return vmin_s8(vmax_s8(vqmovn_s16(words), vdup_n_s8(static_cast<int8_t>(range.low))),
                 vdup_n_s8(static_cast<int8_t>(range.high)));
}

/// Stores the first `count` bytes, or all eight.
TG_INLINE void store(int8_t* to, int8x8_t bytes, int64_t count) {
  if (count >= kBlock) [[likely]]
    return vst1_s8(to, bytes);
  uint64_t rest = vget_lane_u64(vreinterpret_u64_s8(bytes), 0);
  _Pragma("GCC unroll 1") for (int64_t i = 0; i < count; ++i, rest >>= 8) {
    to[i] = static_cast<int8_t>(rest);
  }
}

}  // namespace tegula::kernels::neon
