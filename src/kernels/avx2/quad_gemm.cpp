// Products of bytes. vpmaddubsw takes twice as many at once as vpmaddwd, but saturates the sum of
// each two at 16 bits. It cannot if two neighbouring inputs come to at most 256 where they are
// unsigned (times 128), or 128 where they are signed (times 255). Nearly all activations do.
// `split` moves the excess of the others aside, and a tile takes one more step wherever it has any.
#include "kernels/avx2/avx2.h"
#include "kernels/avx2/sinks.h"

namespace tegula::kernels::avx2 {
namespace {

template <Unsigned kSide>
TG_INLINE __m256i pair_sums(__m256i values, __m256i factors) {
  return kSide == Unsigned::kInput ? _mm256_maddubs_epi16(values, factors)
                                   : _mm256_maddubs_epi16(factors, values);
}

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

struct Survey {
  int64_t extra_steps = 0;  // Listed in `spare`.
  alignas(32) int32_t window_terms[kBlock];
};

template <Unsigned kSide>
struct Product {
  using In = int8_t;
  QuadGemm op;
  __m256i ones = _mm256_set1_epi16(1);
  __m256i last_lanes = first_lanes((op.run - 1) % 8 + 1);

  // Calls `visit(step, offset, lanes)` for each eight steps of each run, or what is left of it.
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

  TG_INLINE void dot(__m256i& sum, __m256i values, __m256i weights) const {
    __m256i pairs;
    // The ones come from memory, since no register is free.
    asm("vpmaddubsw %[weights], %[values], %[p]\n\t"
        "vpmaddwd %[ones], %[p], %[p]\n\t"
        "vpaddd %[p], %[sum], %[sum]"
        : [sum] "+x"(sum), [p] "=&x"(pairs)
        : [values] "x"(kSide == Unsigned::kInput ? values : weights),
          [weights] "x"(kSide == Unsigned::kInput ? weights : values), [ones] "m"(ones));
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void step(__m256i (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                      int64_t at, const int8_t* packed, int64_t block_step) const {
    // Tiles of several blocks start on an even one.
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
    if (op.window_weight != 0) {
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        const __m256i term = broadcast(survey.window_terms + p);
        TG_UNROLL for (int b = 0; b < kBlocks; ++b) sums[p][b] = _mm256_add_epi32(sums[p][b], term);
      }
    }
    const int64_t block_step = op.block_step;
    const int8_t* const weights = op.weights_of(block);
    const int8_t* packed = weights;
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    do {
      step(sums, windows, opaque(*offset), packed, block_step);
      packed += kQuadStepBytes;
    } while (++offset != end);
    for (int64_t i = 0; i < survey.extra_steps; ++i) {
      const int64_t extra = op.spare[i];
      step(sums, windows, opaque(op.offsets[extra] + op.excess), weights + extra * kQuadStepBytes,
           block_step);
    }
  }
};

}  // namespace

bool split(Unsigned side, const int8_t* from, int8_t* to, int8_t* excess, int64_t count) {
  return side == Unsigned::kInput ? split_as<Unsigned::kInput>(from, to, excess, count)
                                  : split_as<Unsigned::kWeights>(from, to, excess, count);
}

void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  const RequantizingSink sink(requantizer, op.channels);
  if (op.side == Unsigned::kInput) return Tiles(Product<Unsigned::kInput>{op}, sink, out).run();
  Tiles(Product<Unsigned::kWeights>{op}, sink, out).run();
}

}  // namespace tegula::kernels::avx2
