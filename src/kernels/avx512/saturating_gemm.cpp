// Products of int8 values without VNNI, on inputs that `avx2::split` has prepared.
#include "kernels/avx2/avx2.h"
#include "kernels/avx2/split_product.h"
#include "kernels/avx512/avx512.h"
#include "kernels/avx512/epilogue.h"

namespace tegula::kernels::avx512 {
namespace {

template <Unsigned kSide>
struct Product : avx2::SplitProduct<kSide> {
  using avx2::SplitProduct<kSide>::op;

  TG_INLINE static void dot(__m512i& sum, __m512i values, __m512i weights) {
    __m512i pairs;
    asm("vpmaddubsw %[weights], %[values], %[p]\n\t"
        "vpmaddwd %[ones], %[p], %[p]\n\t"
        "vpaddd %[p], %[sum], %[sum]"
        : [sum] "+v"(sum), [p] "=&v"(pairs)
        : [values] "v"(kSide == Unsigned::kInput ? values : weights),
          [weights] "v"(kSide == Unsigned::kInput ? weights : values),
          [ones] "v"(_mm512_set1_epi16(1)));
  }

  template <int kPixels, int kVectors>
  TG_INLINE void add(__m512i (&sums)[kPixels][kVectors], const int8_t* const (&windows)[kPixels],
                     const avx2::Survey& survey, int64_t vector) const {
    if (op.window_weight != 0) avx512::add_window_terms(sums, survey.window_terms);
    const int64_t block_step = op.block_step;
    const auto step = [&](int64_t at, const int8_t* packed) __attribute__((always_inline)) {
      __m512i weights[kVectors];
      TG_UNROLL for (int v = 0; v < kVectors; ++v) {
        weights[v] = _mm512_loadu_si512(packed + v * block_step);
      }
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        const __m512i values = _mm512_broadcastd_epi32(_mm_loadu_si32(windows[p] + at));
        TG_UNROLL for (int v = 0; v < kVectors; ++v) dot(sums[p][v], values, weights[v]);
      }
    };
    this->for_each_step(survey, op.weights + vector * block_step, step);
  }
};

}  // namespace

void saturating_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  if (op.channels <= kBlock) return avx2::quad_gemm(op, requantizer, out);
  const RequantizingEpilogue epilogue(requantizer, op.channels);
  if (op.side == Unsigned::kInput)
    return Tiles(Product<Unsigned::kInput>{{op}}, epilogue, out).run();
  Tiles(Product<Unsigned::kWeights>{{op}}, epilogue, out).run();
}

void saturating_sums(const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out) {
  const SummingEpilogue epilogue{op.channels, blocks};
  if (op.side == Unsigned::kInput)
    return Tiles(Product<Unsigned::kInput>{{op}}, epilogue, out).run();
  Tiles(Product<Unsigned::kWeights>{{op}}, epilogue, out).run();
}

}  // namespace tegula::kernels::avx512
