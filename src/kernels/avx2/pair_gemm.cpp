// Products of 16-bit values, which vpmaddwd sums without saturating.
#include "kernels/avx2/avx2.h"
#include "kernels/avx2/epilogues.h"

namespace tegula::kernels::avx2 {
namespace {

template <bool kHasVnni>
struct Product : PlainProduct<PairGemm, int16_t> {
  template <int kPixels, int kBlocks>
  TG_INLINE void add(__m256i (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     int /*survey*/, int64_t block) const {
    if (op.weight_zero_point == 0) return all_steps<false>(sums, windows, block);
    all_steps<true>(sums, windows, block);
  }

  template <bool kHasZeroPoint, int kPixels, int kBlocks>
  TG_INLINE void all_steps(__m256i (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                           int64_t block) const {
    const __m256i zero_point = _mm256_set1_epi16(op.weight_zero_point);
    const int64_t block_step = op.block_step;
    const int8_t* packed = op.weights + block * block_step;
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    for (; offset != end; ++offset) {
      __m256i weights[kBlocks];
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        weights[b] = load_widened(packed + b * block_step);
        // The zero point is a memory operand, since no register is free.
        if (kHasZeroPoint) asm("vpsubw %1, %0, %0" : "+x"(weights[b]) : "m"(zero_point));
        if (kPixels == 1)
          multiply_add<kHasVnni>(sums[0][b], broadcast(windows[0] + *offset), weights[b]);
      }
      const int64_t at = opaque(*offset);
      TG_UNROLL for (int p = 0; p < (kPixels == 1 ? 0 : kPixels); ++p) {
        const __m256i values = broadcast(windows[p] + at);
        TG_UNROLL for (int b = 0; b < kBlocks; ++b)
            multiply_add<kHasVnni>(sums[p][b], values, weights[b]);
      }
      packed += 2 * kBlock;
    }
  }
};

}  // namespace

void widen(const int8_t* from, int16_t* to, int64_t count) {
  if (count < 16) {
    for (int64_t i = 0; i < count; ++i) to[i] = int16_t{from[i]};
    return;
  }
  _Pragma("GCC unroll 4") for (int64_t i = 0; i < count - 16; i += 16) {
    store(to + i, load_widened(from + i));
  }
  store(to + count - 16, load_widened(from + count - 16));
}

void pair_gemm(const PairGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  Tiles(Product<false>{{op}}, RequantizingEpilogue(requantizer, op.channels), out).run();
}

template <bool kHasVnni>
void pair_accumulate(const PairGemm& op, Pixels<int32_t> sums) {
  Tiles(Product<kHasVnni>{{op}}, AccumulatingEpilogue(), sums).run();
}

template void pair_accumulate<false>(const PairGemm&, Pixels<int32_t>);
template void pair_accumulate<true>(const PairGemm&, Pixels<int32_t>);

}  // namespace tegula::kernels::avx2
