#pragma once

#include "kernels/avx2/vector.h"
#include "kernels/requantizer.h"

// Requantization: turns vectors of eight int32 sums into output values.
namespace tegula::kernels::avx2 {

/// `tg_rescale` on eight lanes.
class ExactScaler {
 public:
  TG_INLINE ExactScaler(__m256i fraction, __m256i exponent)
      : fraction_(fraction),
        odd_fraction_(odd_lanes(fraction)),
        left_(_mm256_max_epi32(exponent, _mm256_setzero_si256())),
        right_(_mm256_sub_epi32(left_, exponent)),
        half_(_mm256_srli_epi32(_mm256_sllv_epi32(_mm256_set1_epi32(1), right_), 1)) {}

  TG_INLINE explicit ExactScaler(const Rescale& block)
      : ExactScaler(load(block.fraction), load(block.exponent)) {}

  TG_INLINE __m256i operator()(__m256i x) const {
    const __m256i round = _mm256_set1_epi64x(1 << 30);
    x = _mm256_sllv_epi32(x, left_);
    const __m256i even = _mm256_add_epi64(_mm256_mul_epi32(x, fraction_), round);
    const __m256i odd = _mm256_add_epi64(_mm256_mul_epi32(odd_lanes(x), odd_fraction_), round);
    x = _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xAA);
    const __m256i size = _mm256_srlv_epi32(_mm256_add_epi32(_mm256_abs_epi32(x), half_), right_);
    return _mm256_sign_epi32(size, x);
  }

 private:
  __m256i fraction_, odd_fraction_, left_, right_, half_;
};

/// `tg_rescale` for multipliers that shift right, where both roundings become additions before a
/// single shift. Negative ties must round down, so 2^31 is subtracted from the product of a
/// negative sum; the sum's own sign bit supplies it. Without `kKeepsNegatives` that is skipped, and
/// a negative result may be one too high. Each 128-bit half of the result has its lanes in the
/// order 0, 2, 1, 3.
template <bool kKeepsNegatives>
TG_INLINE __m256i scale_down(__m256i x, const ScalingBlock& block) {
  const auto product = [&](__m256i sums, int parity) __attribute__((always_inline)) {
    // The load for the odd lanes runs into the exponents, but that last lane is not multiplied.
    const __m256i exact = _mm256_mul_epi32(sums, load(block.rescale.fraction + parity));
    __m256i rounded = _mm256_add_epi64(exact, load(block.rounding[parity]));
    if (kKeepsNegatives) {
      rounded = _mm256_sub_epi64(rounded, _mm256_and_si256(sums, _mm256_set1_epi64x(1U << 31)));
    }
    return _mm256_castsi256_ps(rounded);
  };
  const __m256 high_halves = _mm256_shuffle_ps(product(x, 0), product(odd_lanes(x), 1), 0xDD);
  return _mm256_srav_epi32(_mm256_castps_si256(high_halves), load(block.shift));
}

/// `tg_round_to_even`, for results that are then saturated to 16 bits.
TG_INLINE __m256i round_to_even(__m256 x) {
  const __m256 limit = _mm256_set1_ps(1 << 30);
  return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_max_ps(x, -limit), limit));
}

/// `Scaling::kFloat32`, whose factors take the fractions' place.
TG_INLINE __m256i scale_as_floats(__m256i x, const ScalingBlock& block) {
  return round_to_even(_mm256_cvtepi32_ps(x) * _mm256_castsi256_ps(load(block.rescale.fraction)));
}

/// Narrows rescaled values to the output range.
class Narrower {
 public:
  TG_INLINE explicit Narrower(OutputRange range)
      : zero_point_(_mm256_set1_epi32(range.zero_point)),
        short_zero_point_(_mm256_set1_epi16(static_cast<int16_t>(range.zero_point))),
        low_(_mm256_set1_epi8(static_cast<char>(range.low))),
        high_(_mm256_set1_epi8(static_cast<char>(range.high))) {}

  /// Packs to int16 and adds the zero point. The values must be within 2^30 of 0.
  TG_INLINE __m256i words(__m256i a, __m256i b) const {
    return _mm256_adds_epi16(_mm256_packs_epi32(a, b), short_zero_point_);
  }

  /// The same for any values. Adding the zero point may wrap, as in the reference.
  TG_INLINE __m256i wrapped_words(__m256i a, __m256i b) const {
    return _mm256_packs_epi32(_mm256_add_epi32(a, zero_point_), _mm256_add_epi32(b, zero_point_));
  }

  /// Packs two results of `words` into 32 clamped bytes, in the order of the four source vectors.
  TG_INLINE __m256i bytes(__m256i first, __m256i second) const {
    const __m256i packed = _mm256_packs_epi16(first, second);
    return _mm256_permutevar8x32_epi32(_mm256_min_epi8(_mm256_max_epi8(packed, low_), high_),
                                       _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  }

 private:
  __m256i zero_point_, short_zero_point_, low_, high_;
};

}  // namespace tegula::kernels::avx2
