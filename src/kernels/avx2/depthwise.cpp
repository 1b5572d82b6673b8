#include "kernels/avx2/avx2.h"
#include "kernels/avx2/epilogues.h"

namespace tegula::kernels::avx2 {
namespace {

template <bool kHasVnni>
struct Product : PlainProduct<Depthwise, RowPair> {
  template <int kPixels, int kBlocks>
  TG_INLINE void add(__m256i (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     int /*survey*/, int64_t block) const {
    const int64_t block_step = op.block_step;
    const RowPair* packed = op.weights + block * block_step;
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    for (; offset != end; ++offset) {
      const int64_t at = opaque(*offset + block * kBlock);
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        const __m256i weights = load(packed + b * block_step);
        TG_UNROLL for (int p = 0; p < kPixels; ++p) {
          const auto& values = *reinterpret_cast<const __m256i_u*>(windows[p] + at + b * kBlock);
          if constexpr (kHasVnni) {
            asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums[p][b]) : "x"(weights), "m"(values));
          } else {
            __m256i product;
            asm("vpmaddwd %[v], %[w], %[p]\n\tvpaddd %[p], %[s], %[s]"
                : [s] "+x"(sums[p][b]), [p] "=&x"(product)
                : [w] "x"(weights), [v] "m"(values));
          }
        }
      }
      packed += kBlock;
    }
  }
};

}  // namespace

void pair_rows(const int8_t* upper, const int8_t* lower, RowPair* to, int64_t count) {
  if (count < 16) {
    for (int64_t i = 0; i < count; ++i) to[i] = {upper[i], lower[i]};
    return;
  }
  const auto sixteen = [&](int64_t at) __attribute__((always_inline)) {
    const __m128i a = load_half(upper + at);
    const __m128i b = load_half(lower + at);
    store(to + at, _mm256_cvtepi8_epi16(_mm_unpacklo_epi8(a, b)));
    store(to + at + 8, _mm256_cvtepi8_epi16(_mm_unpackhi_epi8(a, b)));
  };
  _Pragma("GCC unroll 2") for (int64_t at = 0; at < count - 16; at += 16) sixteen(at);
  sixteen(count - 16);
}

template <bool kHasVnni>
void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  Tiles(Product<kHasVnni>{{op}}, RequantizingEpilogue(requantizer, op.channels), out).run();
}

template <bool kHasVnni>
void depthwise_accumulate(const Depthwise& op, Pixels<int32_t> sums) {
  Tiles(Product<kHasVnni>{{op}}, AccumulatingEpilogue(), sums).run();
}

template void depthwise<false>(const Depthwise&, const Requantizer&, Pixels<int8_t>);
template void depthwise_accumulate<false>(const Depthwise&, Pixels<int32_t>);
template void depthwise<true>(const Depthwise&, const Requantizer&, Pixels<int8_t>);
template void depthwise_accumulate<true>(const Depthwise&, Pixels<int32_t>);

}  // namespace tegula::kernels::avx2
