#pragma once

#include "kernels/avx2/scalers.h"

// From sums to output values, two blocks to a vector.
namespace tegula::kernels::avx512 {

TG_INLINE __m512i join(const void* low, const void* high) {
  return _mm512_inserti64x4(_mm512_castsi256_si512(avx2::load(low)), avx2::load(high), 1);
}

TG_INLINE __mmask64 first_bytes(int64_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// `avx2::scale_down`, with its lanes in order.
template <bool kKeepsNegatives>
class Scaler {
 public:
  TG_INLINE explicit Scaler(const ScalingBlock* two)
      : even_fraction_(join(two[0].rescale.fraction, two[1].rescale.fraction)),
        odd_fraction_(odd_lanes(even_fraction_)),
        even_rounding_(join(two[0].rounding[0], two[1].rounding[0])),
        odd_rounding_(join(two[0].rounding[1], two[1].rounding[1])),
        shift_(_mm512_shuffle_epi32(join(two[0].shift, two[1].shift), _MM_PERM_DBCA)) {}

  TG_INLINE __m512i operator()(__m512i x) const {
    const __m512i even = product(x, even_fraction_, even_rounding_);
    const __m512i odd = product(odd_lanes(x), odd_fraction_, odd_rounding_);
    return _mm512_srav_epi32(_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB), shift_);
  }

 private:
  TG_INLINE static __m512i odd_lanes(__m512i x) { return _mm512_shuffle_epi32(x, _MM_PERM_DDBB); }

  TG_INLINE static __m512i product(__m512i sums, __m512i fraction, __m512i rounding) {
    const __m512i rounded = _mm512_add_epi64(_mm512_mul_epi32(sums, fraction), rounding);
    if (!kKeepsNegatives) return rounded;
    return _mm512_sub_epi64(rounded, _mm512_and_si512(sums, _mm512_set1_epi64(1U << 31)));
  }

  __m512i even_fraction_, odd_fraction_, even_rounding_, odd_rounding_, shift_;
};

class RequantizingSink {
 public:
  using Out = int8_t;
  using Sums = __m512i;
  static constexpr int64_t kLanes = 2 * kBlock;
  static constexpr int kVectorsAtOnce = 4;

  TG_INLINE RequantizingSink(const Requantizer& requantizer, int64_t channels)
      : requantizer_(requantizer),
        channels_(channels),
        zero_point_(_mm512_set1_epi16(static_cast<int16_t>(requantizer.range.zero_point))),
        low_(_mm512_set1_epi8(static_cast<char>(requantizer.range.low))),
        high_(_mm512_set1_epi8(static_cast<char>(requantizer.range.high))) {}

  TG_INLINE __m512i start(const Out* /*pixel*/, int64_t vector) const {
    const ScalingBlock* two = requantizer_.blocks + 2 * vector;
    return join(two[0].rescale.bias, two[1].rescale.bias);
  }

  template <int kPixels, int kVectors>
  TG_INLINE void finish(__m512i (&sums)[kPixels][kVectors], Out* const (&pixels)[kPixels],
                        int64_t vector) const {
    if (requantizer_.scaling == Scaling::kRectified) {
      scale<false>(sums, vector);
    } else if (requantizer_.scaling == Scaling::kRightShift) {
      scale<true>(sums, vector);
    } else {
      // The rarer rules share one copy of their code.
      TG_UNROLL for (int i = 0; i < kPixels * kVectors; ++i) {
        _mm512_store_si512(parked_ + i * kLanes, sums[i / kVectors][i % kVectors]);
      }
      scale_parked(kPixels, 2 * kVectors, 2 * vector);
      TG_UNROLL for (int i = 0; i < kPixels * kVectors; ++i) {
        sums[i / kVectors][i % kVectors] = _mm512_load_si512(parked_ + i * kLanes);
      }
    }
    store(sums, pixels, vector * kLanes);
  }

 private:
  template <bool kKeepsNegatives, int kPixels, int kVectors>
  TG_INLINE void scale(__m512i (&sums)[kPixels][kVectors], int64_t vector) const {
    TG_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Scaler<kKeepsNegatives> scaler(requantizer_.blocks + 2 * (vector + v));
      TG_UNROLL for (int p = 0; p < kPixels; ++p) sums[p][v] = scaler(sums[p][v]);
    }
  }

  [[gnu::noinline]] void scale_parked(int pixels, int blocks, int64_t first_block) const {
    const bool is_float = requantizer_.scaling == Scaling::kFloat32;
    const __m256i zero_point = _mm256_set1_epi32(requantizer_.range.zero_point);
    const __m256i limit = _mm256_set1_epi32(1 << 10);
    for (int b = 0; b < blocks; ++b) {
      const Rescale& rescale = requantizer_.blocks[first_block + b].rescale;
      const avx2::ExactScaler scaler(rescale);
      const __m256 factor = _mm256_castsi256_ps(avx2::load(rescale.fraction));
      for (int p = 0; p < pixels; ++p) {
        int32_t* const sums = parked_ + (p * blocks + b) * kBlock;
        __m256i x = avx2::load(sums);
        x = is_float ? avx2::round_to_even(_mm256_cvtepi32_ps(x) * factor) : scaler(x);
        // The rule lets the sum with the zero point wrap, which `bytes` does not.
        x = _mm256_min_epi32(_mm256_add_epi32(x, zero_point), limit);
        x = _mm256_max_epi32(x, _mm256_set1_epi32(-(1 << 10)));
        avx2::store(sums, _mm256_sub_epi32(x, zero_point));
      }
    }
  }

  TG_INLINE __m512i bytes(__m512i a, __m512i b, __m512i c, __m512i d) const {
    const __m512i packed =
        _mm512_packs_epi16(_mm512_adds_epi16(_mm512_packs_epi32(a, b), zero_point_),
                           _mm512_adds_epi16(_mm512_packs_epi32(c, d), zero_point_));
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
        _mm512_min_epi8(_mm512_max_epi8(packed, low_), high_));
  }

  template <int kPixels, int kVectors>
  TG_INLINE void store(__m512i (&values)[kPixels][kVectors], Out* const (&pixels)[kPixels],
                       int64_t first) const {
    const auto at = [&](int p, int v) __attribute__((always_inline)) {
      return values[p < kPixels ? p : kPixels - 1][v < kVectors ? v : kVectors - 1];
    };
    const __mmask64 mask = first_bytes(channels_ - first);
    if constexpr (kVectors == 1) {
      TG_UNROLL for (int p = 0; p < kPixels; p += 4) {
        __m512i four = bytes(at(p, 0), at(p + 1, 0), at(p + 2, 0), at(p + 3, 0));
        TG_UNROLL for (int i = p; i < (p + 4 < kPixels ? p + 4 : kPixels); ++i) {
          _mm_mask_storeu_epi8(pixels[i] + first, mask, _mm512_castsi512_si128(four));
          four = _mm512_alignr_epi32(four, four, 4);
        }
      }
    } else if constexpr (kVectors == 2) {
      TG_UNROLL for (int p = 0; p < kPixels; p += 2) {
        const __m512i two = bytes(at(p, 0), at(p, 1), at(p + 1, 0), at(p + 1, 1));
        _mm256_mask_storeu_epi8(pixels[p] + first, mask, _mm512_castsi512_si256(two));
        if (p + 1 == kPixels) break;
        _mm256_mask_storeu_epi8(pixels[p + 1] + first, mask, _mm512_extracti64x4_epi64(two, 1));
      }
    } else {
      TG_UNROLL for (int i = 0; i < kPixels * kVectors; ++i) {
        const int p = i / kVectors;
        const int v = i % kVectors;
        if (v % 4 != 0) continue;
        _mm512_mask_storeu_epi8(pixels[p] + first + v * kLanes,
                                v == 0 ? mask : first_bytes(channels_ - first - v * kLanes),
                                bytes(at(p, v), at(p, v + 1), at(p, v + 2), at(p, v + 3)));
      }
    }
  }

  Requantizer requantizer_;
  int64_t channels_;
  __m512i zero_point_, low_, high_;
  alignas(64) mutable int32_t parked_[kTilePixels * kVectorsAtOnce * kLanes];
};

}  // namespace tegula::kernels::avx512
