// Products of 16-bit values with vpdpwssd.
#include "kernels/avx2/avx2.h"
#include "kernels/avx512/avx512.h"
#include "kernels/avx512/epilogue.h"
#include "kernels/generic/tiles.h"

namespace tegula::kernels::avx512 {
namespace {

struct Product : PlainProduct<PairGemm, int16_t> {
  template <int kPixels, int kVectors>
  TG_INLINE void add(__m512i (&sums)[kPixels][kVectors], const In* const (&windows)[kPixels],
                     int /*survey*/, int64_t vector) const {
    const __m512i zero_point = _mm512_set1_epi16(op.weight_zero_point);
    const int64_t block_step = op.block_step;
    // An odd number of blocks ends with the last one twice.
    const int64_t last_step = (2 * (vector + kVectors) - 1) * kBlock < op.channels ? block_step : 0;
    const int8_t* packed = op.weights + 2 * vector * block_step;
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    for (; offset != end; ++offset) {
      __m512i weights[kVectors];
      TG_UNROLL for (int v = 0; v < kVectors; ++v) {
        const int8_t* own = packed + 2 * v * block_step;
        const __m256i both =
            _mm256_set_m128i(avx2::load_half(own + (v + 1 < kVectors ? block_step : last_step)),
                             avx2::load_half(own));
        weights[v] = _mm512_sub_epi16(_mm512_cvtepi8_epi16(both), zero_point);
      }
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        const __m512i values = _mm512_broadcastd_epi32(_mm_loadu_si32(windows[p] + *offset));
        TG_UNROLL for (int v = 0; v < kVectors; ++v) asm(
            "vpdpwssd %2, %1, %0" : "+v"(sums[p][v]) : "v"(values), "v"(weights[v]));
      }
      packed += 2 * kBlock;
    }
  }
};

}  // namespace

void pair_accumulate(const PairGemm& op, Pixels<int32_t> sums) {
  if (op.channels <= kBlock) return avx2::pair_accumulate(op, sums);
  Tiles(Product{{op}}, SummingEpilogue{op.channels}, sums).run();
}

}  // namespace tegula::kernels::avx512
