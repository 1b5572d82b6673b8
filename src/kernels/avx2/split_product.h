#pragma once

#include "kernels/avx2/vector.h"
#include "kernels/generic/tiles.h"

// Products of int8 values without VNNI. vpmaddubsw does twice as many multiplications as vpmaddwd,
// but saturates the sum of each pair at 16 bits. A pair is safe if its two inputs add up to at most
// 256 when they are the unsigned operand (weights reach 128), or to at most 128 in magnitude when
// they are signed (weights reach 255). Nearly all activations are safe. For the other pairs,
// `split` moves the excess to a second strip, and a tile repeats a step on that strip wherever the
// excess is not zero.
namespace tegula::kernels::avx2 {

template <Unsigned kSide>
TG_INLINE __m256i pair_sums(__m256i values, __m256i factors) {
  return kSide == Unsigned::kInput ? _mm256_maddubs_epi16(values, factors)
                                   : _mm256_maddubs_epi16(factors, values);
}

struct Survey {
  int64_t extra_steps = 0;  // How many steps have excess. `QuadGemm::spare` lists them.
  alignas(32) int32_t window_terms[kBlock];
};

/// The part of the product that AVX2 and AVX-512 share.
template <Unsigned kSide>
struct SplitProduct {
  using In = int8_t;
  QuadGemm op;
  __m256i ones = _mm256_set1_epi16(1);
  __m256i last_lanes = first_lanes((op.run - 1) % 8 + 1);

  // Calls `visit(step, offset, lanes)` for every eight steps of each run. `lanes` masks off the
  // steps past the run's end.
  template <typename Visit>
  TG_INLINE void for_each_vector(const Visit& visit) const {
    for (int64_t first = 0; first < op.steps; first += op.run) {
      const int64_t start = op.offsets[first];
      int64_t i = 0;
      for (; i + 8 < op.run; i += 8) visit(first + i, start + 4 * i, _mm256_set1_epi32(-1));
      visit(first + i, start + 4 * i, last_lanes);
    }
  }

  template <int kPixels>
  TG_INLINE Survey survey(const In* const (&windows)[kPixels]) const {
    Survey found;
    if (op.excess != 0) {
      for_each_vector([&](int64_t step, int64_t at, __m256i lanes) __attribute__((always_inline)) {
        __m256i any = load(windows[0] + at + op.excess);
        TG_UNROLL for (int p = 1; p < kPixels; ++p) any |= load(windows[p] + at + op.excess);
        any = _mm256_andnot_si256(_mm256_cmpeq_epi32(any, _mm256_setzero_si256()), lanes);
        for (int bits = _mm256_movemask_ps(_mm256_castsi256_ps(any)); bits != 0; bits &= bits - 1) {
          op.spare[found.extra_steps++] = static_cast<int32_t>(step + __builtin_ctz(bits));
        }
      });
    }
    if (op.window_weight == 0) return found;
    __m256i sums[kTilePixels] = {};
    const bool has_excess = found.extra_steps != 0;
    for_each_vector([&](int64_t /*step*/, int64_t at,
                        __m256i lanes) __attribute__((always_inline)) {
      const __m256i counted = _mm256_abs_epi8(lanes);
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        __m256i x = load(windows[p] + at);
        if (has_excess) x = _mm256_add_epi8(x, load(windows[p] + at + op.excess));
        sums[p] = _mm256_add_epi32(sums[p], _mm256_madd_epi16(pair_sums<kSide>(x, counted), ones));
      }
    });
    const __m256i first =
        _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]), _mm256_hadd_epi32(sums[2], sums[3]));
    __m256i last = _mm256_hadd_epi32(sums[4], sums[5]);
    last = _mm256_hadd_epi32(last, last);
    const __m256i totals = _mm256_add_epi32(_mm256_blend_epi32(first, last, 0xF0),
                                            _mm256_permute2x128_si256(first, last, 0x21));
    store(found.window_terms, _mm256_mullo_epi32(totals, _mm256_set1_epi32(op.window_weight)));
    return found;
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void add_window_terms(__m256i (&sums)[kPixels][kBlocks], const Survey& survey) const {
    if (op.window_weight == 0) return;
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      const __m256i term = broadcast(survey.window_terms + p);
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) sums[p][b] = _mm256_add_epi32(sums[p][b], term);
    }
  }

  /// Calls `step(offset, weights)` for each step of a tile, and then for each step's excess.
  template <typename Step>
  TG_INLINE void for_each_step(const Survey& survey, const int8_t* weights,
                               const Step& step) const {
    const int8_t* packed = weights;
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    for (; offset != end; ++offset) {
      step(opaque(*offset), packed);
      packed += kQuadStepBytes;
    }
    for (int64_t i = 0; i < survey.extra_steps; ++i) {
      const int64_t extra = op.spare[i];
      step(opaque(op.offsets[extra] + op.excess), weights + extra * kQuadStepBytes);
    }
  }
};

}  // namespace tegula::kernels::avx2
