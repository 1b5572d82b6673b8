// Products of int8 values with vpdpbusd, which does not saturate. The input is always the unsigned
// operand.
#include "kernels/avx512/avx512.h"
#include "kernels/avx512/epilogue.h"

namespace tegula::kernels::avx512 {
namespace {

struct Product {
  using In = int8_t;
  QuadGemm op;

  struct Survey {
    int32_t window_terms[kTilePixels];
  };

  template <int kPixels>
  TG_INLINE Survey survey(const In* const (&windows)[kPixels]) const {
    Survey found{};
    if (op.window_weight == 0) return found;
    __m512i sums[kPixels] = {};
    for (int64_t first = 0; first < op.steps; first += op.run) {
      for (int64_t i = 0; i < op.run; i += 16) {
        const __mmask64 mask = first_bytes(4 * (op.run - i));
        TG_UNROLL for (int p = 0; p < kPixels; ++p) {
          const __m512i values = _mm512_maskz_loadu_epi8(mask, windows[p] + op.offsets[first + i]);
          sums[p] = _mm512_add_epi64(sums[p], _mm512_sad_epu8(values, _mm512_setzero_si512()));
        }
      }
    }
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      found.window_terms[p] =
          static_cast<int32_t>(_mm512_reduce_add_epi64(sums[p]) * op.window_weight);
    }
    return found;
  }

  template <int kPixels, int kVectors>
  TG_INLINE void add(__m512i (&sums)[kPixels][kVectors], const In* const (&windows)[kPixels],
                     const Survey& survey, int64_t vector) const {
    if (op.window_weight != 0) add_window_terms(sums, survey.window_terms);
    const int64_t block_step = op.block_step;
    const int8_t* packed = op.weights + vector * block_step;
    if constexpr (kVectors == 1) {
      if (op.run % 2 == 0 && op.steps >= kLeastDoubleSteps)
        return add_double_steps(sums, windows, packed);
    }
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    for (; offset != end; ++offset) {
      __m512i weights[kVectors];
      TG_UNROLL for (int v = 0; v < kVectors; ++v) {
        weights[v] = _mm512_loadu_si512(packed + v * block_step);
      }
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        const __m512i values = _mm512_broadcastd_epi32(_mm_loadu_si32(windows[p] + *offset));
        TG_UNROLL for (int v = 0; v < kVectors; ++v) add_quads(sums[p][v], values, weights[v]);
      }
      packed += kQuadStepBytes;
    }
  }

  // A tile one vector wide has too few independent sums to keep the multipliers busy, and needs a
  // load for each product. So from this many steps on, each channel gets two sums in neighbouring
  // lanes, and one load serves two steps.
  static constexpr int64_t kLeastDoubleSteps = 8;

  template <int kPixels>
  TG_INLINE void add_double_steps(__m512i (&sums)[kPixels][1], const In* const (&windows)[kPixels],
                                  const int8_t* packed) const {
    __m512i low[kPixels] = {};
    __m512i high[kPixels] = {};
    for (int64_t step = 0; step < op.steps; step += 2, packed += 2 * kQuadStepBytes) {
      const __m512i first = _mm512_loadu_si512(packed);
      const __m512i second = _mm512_loadu_si512(packed + kQuadStepBytes);
      const __m512i low_weights = _mm512_unpacklo_epi32(first, second);
      const __m512i high_weights = _mm512_unpackhi_epi32(first, second);
      const int64_t at = op.offsets[step];
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        const __m512i values = _mm512_broadcastq_epi64(_mm_loadu_si64(windows[p] + at));
        add_quads(low[p], values, low_weights);
        add_quads(high[p], values, high_weights);
      }
    }
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      const __m512 a = _mm512_castsi512_ps(low[p]);
      const __m512 b = _mm512_castsi512_ps(high[p]);
      const __m512i both = _mm512_add_epi32(_mm512_castps_si512(_mm512_shuffle_ps(a, b, 0x88)),
                                            _mm512_castps_si512(_mm512_shuffle_ps(a, b, 0xDD)));
      sums[p][0] = _mm512_add_epi32(sums[p][0], both);
    }
  }
};

}  // namespace

bool split(Unsigned /*side*/, const int8_t* from, int8_t* to, int8_t* /*excess*/, int64_t count) {
  const __m512i half = _mm512_set1_epi8(-128);
  int64_t at = 0;
  for (; at + 64 < count; at += 64)
    _mm512_storeu_si512(to + at, _mm512_loadu_si512(from + at) ^ half);
  _mm512_storeu_si512(to + at, _mm512_maskz_loadu_epi8(first_bytes(count - at), from + at) ^ half);
  return false;
}

void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  Tiles(Product{op}, RequantizingEpilogue(requantizer, op.channels), out).run();
}

void quad_sums(const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out) {
  Tiles(Product{op}, SummingEpilogue{op.channels, blocks}, out).run();
}

}  // namespace tegula::kernels::avx512
