#pragma once

#include "kernels/avx2/vector.h"
#include "kernels/requantizer.h"

// Requantization of int32 sums, two blocks of channels per vector. A scaler's result is the input
// of `Narrower`.
namespace tegula::kernels::avx512 {

inline constexpr int64_t kVectorLanes = 2 * kBlock;

TG_INLINE __m512i join(const void* low, const void* high) {
  return _mm512_inserti64x4(_mm512_castsi256_si512(avx2::load(low)), avx2::load(high), 1);
}

TG_INLINE __mmask64 first_bytes(int64_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

TG_INLINE __m512i odd_lanes(__m512i x) { return _mm512_shuffle_epi32(x, _MM_PERM_DDBB); }

/// The upper halves of two vectors of products, in the order of the lanes that they came from.
TG_INLINE __m512i high_halves(__m512i even, __m512i odd) {
  return _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

TG_INLINE __m512i bias_of(const ScalingBlock* two) {
  return join(two[0].rescale.bias, two[1].rescale.bias);
}

TG_INLINE __m512i fraction_of(const ScalingBlock* two) {
  return join(two[0].rescale.fraction, two[1].rescale.fraction);
}

/// `avx2::scale_down`, with its lanes in order.
template <bool kKeepsNegatives>
class ShiftScaler {
 public:
  TG_INLINE ShiftScaler(const ScalingBlock* two, int32_t /*zero_point*/)
      : even_fraction_(fraction_of(two)),
        odd_fraction_(odd_lanes(even_fraction_)),
        even_rounding_(join(two[0].rounding[0], two[1].rounding[0])),
        odd_rounding_(join(two[0].rounding[1], two[1].rounding[1])),
        shift_(_mm512_shuffle_epi32(join(two[0].shift, two[1].shift), _MM_PERM_DBCA)) {}

  TG_INLINE __m512i operator()(__m512i x) const {
    const __m512i even = product(x, even_fraction_, even_rounding_);
    const __m512i odd = product(odd_lanes(x), odd_fraction_, odd_rounding_);
    return _mm512_srav_epi32(high_halves(even, odd), shift_);
  }

 private:
  TG_INLINE static __m512i product(__m512i sums, __m512i fraction, __m512i rounding) {
    const __m512i rounded = _mm512_add_epi64(_mm512_mul_epi32(sums, fraction), rounding);
    if (!kKeepsNegatives) return rounded;
    return _mm512_sub_epi64(rounded, _mm512_and_si512(sums, _mm512_set1_epi64(1U << 31)));
  }

  __m512i even_fraction_, odd_fraction_, even_rounding_, odd_rounding_, shift_;
};

/// `tg_rescale` on sixteen lanes.
class ExactScaler {
 public:
  TG_INLINE ExactScaler(const ScalingBlock* two, int32_t zero_point)
      : ExactScaler(fraction_of(two), join(two[0].rescale.exponent, two[1].rescale.exponent),
                    zero_point) {}

  TG_INLINE ExactScaler(__m512i fraction, __m512i exponent, int32_t zero_point)
      : fraction_(fraction), zero_point_(_mm512_set1_epi32(zero_point)) {
    left_ = _mm512_max_epi32(exponent, _mm512_setzero_si512());
    right_ = _mm512_sub_epi32(left_, exponent);
    half_ = _mm512_srli_epi32(_mm512_sllv_epi32(_mm512_set1_epi32(1), right_), 1);
  }

  TG_INLINE __m512i operator()(__m512i x) const {
    x = _mm512_sllv_epi32(x, left_);
    x = high_halves(doubled_product(x, fraction_),
                    doubled_product(odd_lanes(x), odd_lanes(fraction_)));
    const __m512i size = _mm512_srlv_epi32(_mm512_add_epi32(_mm512_abs_epi32(x), half_), right_);
    x = _mm512_mask_sub_epi32(_mm512_add_epi32(zero_point_, size), _mm512_movepi32_mask(x),
                              zero_point_, size);
    // The reference lets the addition of the zero point wrap, and `Narrower` saturates. So it is
    // added here, the result is limited to a small range, and it is subtracted again.
    x = _mm512_min_epi32(x, _mm512_set1_epi32(1 << 10));
    return _mm512_sub_epi32(_mm512_max_epi32(x, _mm512_set1_epi32(-(1 << 10))), zero_point_);
  }

 private:
  TG_INLINE static __m512i doubled_product(__m512i x, __m512i fraction) {
    const __m512i y = _mm512_add_epi64(_mm512_mul_epi32(x, fraction), _mm512_set1_epi64(1 << 30));
    return _mm512_add_epi64(y, y);
  }

  __m512i fraction_, zero_point_, left_, right_, half_;
};

/// TG_ROUND_FLOAT32. It needs no lower limit: a value that is too negative converts to INT32_MIN,
/// which clamps correctly.
class FloatScaler {
 public:
  TG_INLINE FloatScaler(const ScalingBlock* two, int32_t /*zero_point*/)
      : factor_(_mm512_castsi512_ps(fraction_of(two))) {}

  TG_INLINE __m512i operator()(__m512i x) const {
    const __m512 real = _mm512_cvtepi32_ps(x) * factor_;
    return _mm512_cvtps_epi32(_mm512_min_ps(real, _mm512_set1_ps(1 << 30)));
  }

 private:
  __m512 factor_;
};

/// Adds the zero point, and clamps to the output range.
class Narrower {
 public:
  TG_INLINE explicit Narrower(OutputRange range)
      : zero_point_(_mm512_set1_epi16(static_cast<int16_t>(range.zero_point))),
        low_(_mm512_set1_epi8(static_cast<char>(range.low))),
        high_(_mm512_set1_epi8(static_cast<char>(range.high))) {}

  /// Packs four vectors into 64 bytes, in order.
  TG_INLINE __m512i operator()(__m512i a, __m512i b, __m512i c, __m512i d) const {
    const __m512i packed =
        _mm512_packs_epi16(_mm512_adds_epi16(_mm512_packs_epi32(a, b), zero_point_),
                           _mm512_adds_epi16(_mm512_packs_epi32(c, d), zero_point_));
    return transposed_words(_mm512_min_epi8(_mm512_max_epi8(packed, low_), high_));
  }

  /// Transposes a 4x4 matrix of 32-bit values.
  TG_INLINE static __m512i transposed_words(__m512i x) {
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), x);
  }

 private:
  __m512i zero_point_, low_, high_;
};

/// Adds two products of 16-bit values to each lane of `sums`.
template <bool kHasVnni>
TG_INLINE void add_pairs(__m512i& sums, __m512i values, __m512i weights) {
  if constexpr (kHasVnni) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(weights), "vm"(values));
  } else {
    __m512i product;
    asm("vpmaddwd %[v], %[w], %[p]\n\tvpaddd %[p], %[s], %[s]"
        : [s] "+v"(sums), [p] "=&v"(product)
        : [w] "v"(weights), [v] "vm"(values));
  }
}

/// Adds four products of an unsigned and a signed byte to each lane of `sums`. In assembly, because
/// with the intrinsic GCC first copies each sum to another register.
TG_INLINE void add_quads(__m512i& sums, __m512i values, __m512i weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(values), "v"(weights));
}

}  // namespace tegula::kernels::avx512
