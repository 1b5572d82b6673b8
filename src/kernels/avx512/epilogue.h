#pragma once

#include "kernels/avx512/scalers.h"
#include "kernels/generic/tiles.h"

namespace tegula::kernels::avx512 {

/// Adds `terms[p]` to every sum of pixel p.
template <int kPixels, int kVectors>
TG_INLINE void add_window_terms(__m512i (&sums)[kPixels][kVectors], const int32_t* terms) {
  TG_UNROLL for (int p = 0; p < kPixels; ++p) {
    const __m512i term = _mm512_set1_epi32(terms[p]);
    TG_UNROLL for (int v = 0; v < kVectors; ++v) sums[p][v] = _mm512_add_epi32(sums[p][v], term);
  }
}

class RequantizingEpilogue {
 public:
  using Out = int8_t;
  using Sums = __m512i;
  static constexpr int64_t kLanes = kVectorLanes;
  static constexpr int kVectorsAtOnce = 4;

  TG_INLINE RequantizingEpilogue(const Requantizer& requantizer, int64_t channels)
      : requantizer_(requantizer), channels_(channels), narrow_(requantizer.range) {}

  TG_INLINE __m512i start(const Out* /*pixel*/, int64_t vector) const {
    return bias_of(requantizer_.blocks + 2 * vector);
  }

  template <int kPixels, int kVectors>
  TG_INLINE void store(__m512i (&sums)[kPixels][kVectors], Out* const (&pixels)[kPixels],
                       int64_t vector) const {
    if (requantizer_.scaling == Scaling::kRectified) {
      scale<ShiftScaler<false>>(sums, vector);
    } else if (requantizer_.scaling == Scaling::kRightShift) {
      scale<ShiftScaler<true>>(sums, vector);
    } else if (requantizer_.scaling == Scaling::kFloat32) {
      scale<FloatScaler>(sums, vector);
    } else {
      // This scaling rule is rare and long, so it goes through memory and all tile sizes share one
      // copy.
      __m512i parked[kPixels * kVectors];
      TG_UNROLL for (int i = 0; i < kPixels * kVectors; ++i) {
        parked[i] = sums[i / kVectors][i % kVectors];
      }
      scale_parked(parked, kPixels, kVectors, vector);
      TG_UNROLL for (int i = 0; i < kPixels * kVectors; ++i) {
        sums[i / kVectors][i % kVectors] = parked[i];
      }
    }
    store_narrowed(sums, pixels, vector * kLanes);
  }

 private:
  template <typename Scaler, int kPixels, int kVectors>
  TG_INLINE void scale(__m512i (&sums)[kPixels][kVectors], int64_t vector) const {
    TG_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Scaler scaler(requantizer_.blocks + 2 * (vector + v), requantizer_.range.zero_point);
      TG_UNROLL for (int p = 0; p < kPixels; ++p) sums[p][v] = scaler(sums[p][v]);
    }
  }

  [[gnu::noinline]] void scale_parked(__m512i* parked, int pixels, int vectors,
                                      int64_t first) const {
    for (int v = 0; v < vectors; ++v) {
      const ExactScaler scaler(requantizer_.blocks + 2 * (first + v),
                               requantizer_.range.zero_point);
      for (int p = 0; p < pixels; ++p) parked[p * vectors + v] = scaler(parked[p * vectors + v]);
    }
  }

  template <int kPixels, int kVectors>
  TG_INLINE void store_narrowed(__m512i (&values)[kPixels][kVectors], Out* const (&pixels)[kPixels],
                                int64_t first) const {
    const auto at = [&](int p, int v) __attribute__((always_inline)) {
      return values[p < kPixels ? p : kPixels - 1][v < kVectors ? v : kVectors - 1];
    };
    const __mmask64 mask = first_bytes(channels_ - first);
    if constexpr (kVectors == 1) {
      TG_UNROLL for (int p = 0; p < kPixels; p += 4) {
        __m512i four = narrow_(at(p, 0), at(p + 1, 0), at(p + 2, 0), at(p + 3, 0));
        TG_UNROLL for (int i = p; i < (p + 4 < kPixels ? p + 4 : kPixels); ++i) {
          _mm_mask_storeu_epi8(pixels[i] + first, mask, _mm512_castsi512_si128(four));
          four = _mm512_alignr_epi32(four, four, 4);
        }
      }
    } else if constexpr (kVectors == 2) {
      TG_UNROLL for (int p = 0; p < kPixels; p += 2) {
        const __m512i two = narrow_(at(p, 0), at(p, 1), at(p + 1, 0), at(p + 1, 1));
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
                                narrow_(at(p, v), at(p, v + 1), at(p, v + 2), at(p, v + 3)));
      }
    }
  }

  Requantizer requantizer_;
  int64_t channels_;
  Narrower narrow_;
};

/// For int32 outputs. With blocks, they are the sums plus those biases. Without, the sums are added
/// to them.
struct SummingEpilogue {
  using Out = int32_t;
  using Sums = __m512i;
  static constexpr int64_t kLanes = kVectorLanes;
  static constexpr int kVectorsAtOnce = 4;

  int64_t channels;
  const ScalingBlock* blocks = nullptr;

  TG_INLINE __mmask16 mask_of(int64_t vector) const {
    return first_bytes(channels - vector * kLanes);
  }

  TG_INLINE __m512i start(const Out* pixel, int64_t vector) const {
    return blocks != nullptr ? bias_of(blocks + 2 * vector)
                             : _mm512_maskz_loadu_epi32(mask_of(vector), pixel + vector * kLanes);
  }

  template <int kPixels, int kVectors>
  TG_INLINE void store(__m512i (&sums)[kPixels][kVectors], Out* const (&pixels)[kPixels],
                       int64_t vector) const {
    TG_UNROLL for (int v = 0; v < kVectors; ++v) {
      const __mmask16 mask = mask_of(vector + v);
      TG_UNROLL for (int p = 0; p < kPixels; ++p)
          _mm512_mask_storeu_epi32(pixels[p] + (vector + v) * kLanes, mask, sums[p][v]);
    }
  }
};

}  // namespace tegula::kernels::avx512
