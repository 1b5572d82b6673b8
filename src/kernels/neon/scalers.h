#pragma once

#include <arm_neon.h>

#include "kernels/generic/lanes.h"
#include "kernels/requantizer.h"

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

TG_INLINE int8x8_t clamped(int16x8_t x, OutputRange range) {
  return vmin_s8(vmax_s8(vqmovn_s16(x), vdup_n_s8(static_cast<int8_t>(range.low))),
                 vdup_n_s8(static_cast<int8_t>(range.high)));
}

/// Adds the zero point to rescaled values, which may wrap, and narrows them to the output range.
TG_INLINE int8x8_t narrow(Eight x, OutputRange range) {
  const int32x4_t zero_point = vdupq_n_s32(range.zero_point);
  return clamped(vqmovn_high_s32(vqmovn_s32(plus(x.low, zero_point)), plus(x.high, zero_point)),
                 range);
}

/// One block's rule, from sums to bytes.
template <Scaling kRule>
class Scaler {
 public:
  TG_INLINE Scaler(const Rescale& block, OutputRange range)
      : fraction_(load(block.fraction)), exponent_(load(block.exponent)), range_(range) {}

  TG_INLINE int8x8_t operator()(Eight x) const {
    x = {four(x.low, fraction_.low, exponent_.low), four(x.high, fraction_.high, exponent_.high)};
    if constexpr (kRule == Scaling::kAny) return narrow(x, range_);
    return clamped(vqaddq_s16(vqmovn_high_s32(vqmovn_s32(x.low), x.high),
                              vdupq_n_s16(static_cast<int16_t>(range_.zero_point))),
                   range_);
  }

 private:
  TG_INLINE static int32x4_t four(int32x4_t x, int32x4_t fraction, int32x4_t exponent) {
    if constexpr (kRule == Scaling::kAny) return rescale(x, fraction, exponent);
    if constexpr (kRule == Scaling::kFloat32)
      return vcvtnq_s32_f32(vmulq_f32(vcvtq_f32_s32(x), vreinterpretq_f32_s32(fraction)));
    x = vqrdmulhq_s32(x, fraction);
    return vrshlq_s32(kRule == Scaling::kRectified ? x : vsraq_n_s32(x, x, 31), exponent);
  }

  Eight fraction_, exponent_;
  OutputRange range_;
};

/// Calls `visit.template operator()<rule>()`.
template <typename Visit>
TG_INLINE void with_rule(Scaling rule, const Visit& visit) {
  switch (rule) {
    case Scaling::kRectified:
      return visit.template operator()<Scaling::kRectified>();
    case Scaling::kRightShift:
      return visit.template operator()<Scaling::kRightShift>();
    case Scaling::kFloat32:
      return visit.template operator()<Scaling::kFloat32>();
    case Scaling::kAny:
      return visit.template operator()<Scaling::kAny>();
  }
}

TG_INLINE void multiply_add(Eight& sums, int16x8_t values, int16x8_t weights) {
  sums.low = vmlal_s16(sums.low, vget_low_s16(values), vget_low_s16(weights));
  sums.high = vmlal_high_s16(sums.high, values, weights);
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
