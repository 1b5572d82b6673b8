#include "kernels/avx2/avx2.h"
#include "kernels/avx2/epilogues.h"
#include "kernels/avx2/split_product.h"

namespace tegula::kernels::avx2 {
namespace {

template <Unsigned kSide>
bool split_as(const int8_t* from, int8_t* to, int8_t* excess, int64_t count) {
  __m256i any = _mm256_setzero_si256();
  const auto one = [&](__m256i x, int64_t at) __attribute__((always_inline)) {
    __m256i over;
    if (kSide == Unsigned::kInput) {
      const __m256i half = _mm256_set1_epi8(-128);
      x = _mm256_xor_si256(x, half);
      over = _mm256_and_si256(
          _mm256_subs_epu8(x, half),
          _mm256_cmpgt_epi16(pair_sums<kSide>(x, _mm256_set1_epi8(1)), _mm256_set1_epi16(256)));
    } else {
      const __m256i within =
          _mm256_min_epi8(_mm256_max_epi8(x, _mm256_set1_epi8(-64)), _mm256_set1_epi8(64));
      const __m256i size = _mm256_abs_epi16(pair_sums<kSide>(x, _mm256_set1_epi8(1)));
      over = _mm256_and_si256(_mm256_sub_epi8(x, within),
                              _mm256_cmpgt_epi16(size, _mm256_set1_epi16(128)));
    }
    store(to + at, _mm256_sub_epi8(x, over));
    store(excess + at, over);
    any = _mm256_or_si256(any, over);
  };
  int64_t at = 0;
  _Pragma("GCC unroll 2") for (; at + 32 <= count; at += 32) one(load(from + at), at);
  if (at < count) {
    const auto* rest = reinterpret_cast<const int*>(from + at);
    one(_mm256_maskload_epi32(rest, first_lanes((count - at) / 4)), at);
  }
  return _mm256_testz_si256(any, any) == 0;
}

template <Unsigned kSide>
struct Product : SplitProduct<kSide> {
  using In = int8_t;
  using SplitProduct<kSide>::op;

  TG_INLINE void dot(__m256i& sum, __m256i values, __m256i weights) const {
    __m256i pairs;
    // The ones come from memory, since no register is free.
    asm("vpmaddubsw %[weights], %[values], %[p]\n\t"
        "vpmaddwd %[ones], %[p], %[p]\n\t"
        "vpaddd %[p], %[sum], %[sum]"
        : [sum] "+x"(sum), [p] "=&x"(pairs)
        : [values] "x"(kSide == Unsigned::kInput ? values : weights),
          [weights] "x"(kSide == Unsigned::kInput ? weights : values), [ones] "m"(this->ones));
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void step(__m256i (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                      int64_t at, const int8_t* packed, int64_t block_step) const {
    // A tile of several blocks always starts at an even block.
    const auto weights_of = [&](int b) __attribute__((always_inline)) {
      return load(packed + b / 2 * block_step + b % 2 * 4 * kBlock);
    };
    if constexpr (kPixels == 1) {
      const __m256i values = broadcast(windows[0] + at);
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        const __m256i pairs = pair_sums<kSide>(values, weights_of(b));
        sums[0][b] = _mm256_add_epi32(sums[0][b], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
      }
    } else {
      __m256i weights[kBlocks];
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) weights[b] = weights_of(b);
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        const __m256i values = broadcast(windows[p] + at);
        TG_UNROLL for (int b = 0; b < kBlocks; ++b) dot(sums[p][b], values, weights[b]);
      }
    }
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void add(__m256i (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     const Survey& survey, int64_t block) const {
    this->add_window_terms(sums, survey);
    const int64_t block_step = op.block_step;
    this->for_each_step(
        survey,
        op.weights_of(block), [&](int64_t at, const int8_t* packed) __attribute__((always_inline)) {
          step(sums, windows, at, packed, block_step);
        });
  }
};

}  // namespace

bool split(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count) {
  return side == Unsigned::kInput ? split_as<Unsigned::kInput>(from, to, excess, count)
                                  : split_as<Unsigned::kWeights>(from, to, excess, count);
}

void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  const RequantizingEpilogue epilogue(requantizer, op.channels);
  if (op.side == Unsigned::kInput)
    return Tiles(Product<Unsigned::kInput>{{op}}, epilogue, out).run();
  Tiles(Product<Unsigned::kWeights>{{op}}, epilogue, out).run();
}

void quad_sums(const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out) {
  const SummingEpilogue epilogue{op.channels, blocks};
  if (op.side == Unsigned::kInput)
    return Tiles(Product<Unsigned::kInput>{{op}}, epilogue, out).run();
  Tiles(Product<Unsigned::kWeights>{{op}}, epilogue, out).run();
}

}  // namespace tegula::kernels::avx2
