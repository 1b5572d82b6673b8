// Kernels that make each int8 value from one or two others.
#include "kernels/avx2/avx2.h"
#include "kernels/avx512/avx512.h"
#include "kernels/avx512/scalers.h"
#include "kernels/sum_estimate.h"

namespace tegula::kernels::avx512 {
namespace {

TG_INLINE __m512i all(int32_t value) { return _mm512_set1_epi32(value); }
TG_INLINE __m512 real_of(int32_t bits) { return _mm512_castsi512_ps(all(bits)); }
TG_INLINE __m512 plus(__m512i x, int32_t offset) {
  return _mm512_cvtepi32_ps(_mm512_add_epi32(x, all(offset)));
}

// `tg_round_to_even`.
TG_INLINE __m512i to_even(__m512 x) {
  const __m512 limit = _mm512_set1_ps(1 << 30);
  return _mm512_cvtps_epi32(_mm512_min_ps(_mm512_max_ps(x, -limit), limit));
}

// `rule` gives 16 results less `zero_point`. Where `is_sure` then says no, AVX2 computes 64 again.
template <typename Rule, typename Check>
[[gnu::flatten]] TG_INLINE void each(const tg_binary& op, const int8_t* a, const int8_t* b,
                                     int8_t* out, int64_t count, int32_t zero_point, Rule rule,
                                     Check is_sure) {
  const Narrower narrow({zero_point, op.low, op.high});
  const auto sixty_four = [&](int64_t at, __mmask64 mask) {
    __m512i x[4];
    TG_UNROLL for (int i = 0; i < 4; ++i) {
      const auto widened = [&](const int8_t* from) {
        from += at + 16 * i;
        return _mm512_cvtepi8_epi32(mask == ~uint64_t{0}
                                        ? avx2::load_half(from)
                                        : _mm_maskz_loadu_epi8(mask >> 16 * i, from));
      };
      x[i] = rule(widened(a), widened(b));
    }
    if (!is_sure(x)) [[unlikely]]
      return avx2::binary(op, a + at, b + at, out + at, __builtin_popcountll(mask));
    _mm512_mask_storeu_epi8(out + at, mask, narrow(x[0], x[1], x[2], x[3]));
  };
  int64_t at = 0;
  for (; at + 64 <= count; at += 64) sixty_four(at, ~uint64_t{0});
  if (at < count) sixty_four(at, first_bytes(count - at));
}

}  // namespace

void binary(const tg_binary& given, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  const tg_binary op = given;  // A store through `out` could otherwise change it.
  const auto exactly = [&](int32_t zero_point, auto rule) {
    each(op, a, b, out, count, zero_point, rule, [](__m512i(&/*results*/)[4]) { return true; });
  };
  const auto in_floats = [&](auto join) {
    exactly(op.zero_points[2], [=](__m512i x, __m512i y) {
      return to_even(join(real_of(op.fractions[0]) * plus(x, -op.zero_points[0]),
                          real_of(op.fractions[1]) * plus(y, -op.zero_points[1])) /
                     real_of(op.fractions[2]));
    });
  };
  const bool adds = op.kind == TG_BINARY_ADD;
  const bool multiplies = op.kind == TG_BINARY_MULTIPLY;
  if (op.rounding == TG_ROUND_FLOAT32 && adds)
    return in_floats([](__m512 x, __m512 y) { return x + y; });
  if (op.rounding == TG_ROUND_FLOAT32 && multiplies)
    return in_floats([](__m512 x, __m512 y) { return x * y; });
  if (op.rounding == TG_ROUND_FUSED && adds) {
    return exactly(-op.exponents[2], [=](__m512i x, __m512i y) {
      return to_even(
          _mm512_fmadd_ps(plus(x, op.exponents[0]), real_of(op.fractions[0]),
                          _mm512_fmadd_ps(plus(y, op.exponents[1]), real_of(op.fractions[1]),
                                          real_of(op.fractions[2]))));
    });
  }
  if (op.rounding == TG_ROUND_TWICE && multiplies) {
    const ExactScaler scale(all(op.fractions[2]), all(op.exponents[2]), op.zero_points[2]);
    return exactly(op.zero_points[2], [=](__m512i x, __m512i y) {
      return scale(_mm512_mullo_epi32(_mm512_sub_epi32(x, all(op.zero_points[0])),
                                      _mm512_sub_epi32(y, all(op.zero_points[1]))));
    });
  }
  const bool is_long_sum = op.rounding == TG_ROUND_TWICE &&
                           (adds || op.kind == TG_BINARY_SUBTRACT) &&
                           count >= SumEstimate::kLeastValues;
  const SumEstimate sum = is_long_sum ? estimate_sum(op) : SumEstimate();
  if (sum.bits == 0) return avx2::binary(op, a, b, out, count);
  const auto raised = [=](__m512i x, __m512i y) {
    return _mm512_add_epi32(
        _mm512_add_epi32(_mm512_mullo_epi32(x, all(sum.factors[0])), all(sum.start)),
        _mm512_mullo_epi32(y, all(sum.factors[1])));
  };
  each(op, a, b, out, count, 0, raised, [=](__m512i(&x)[4]) {
    const __m512i fraction = all((1 << sum.bits) - 1);
    __m512i least = fraction;
    TG_UNROLL for (__m512i& own : x) {
      least = _mm512_min_epi32(least, own & fraction);
      own = _mm512_srav_epi32(own, all(sum.bits));
    }
    return _mm512_cmple_epi32_mask(least, all(2 * sum.margin)) == 0;
  });
}

// The table is read as 128 words. An index's upper seven bits choose one, and its lowest the byte.
void lookup(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count) {
  __m512i parts[4];
  TG_UNROLL for (int i = 0; i < 4; ++i) parts[i] = _mm512_loadu_si512(table + 64 * i);
  const auto words = [&](__m512i index) __attribute__((always_inline)) {
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(index, _mm512_set1_epi16(64)),
                                   _mm512_permutex2var_epi16(parts[0], index, parts[1]),
                                   _mm512_permutex2var_epi16(parts[2], index, parts[3]));
  };
  const auto sixty_four = [&](__m512i x) __attribute__((always_inline)) {
    const __m512i even = words(_mm512_srli_epi16(x, 1));
    const __m512i odd = words(_mm512_srli_epi16(x, 9));
    constexpr __mmask64 kOdd = 0xAAAA'AAAA'AAAA'AAAA;
    return _mm512_mask_blend_epi8(_mm512_test_epi8_mask(x, _mm512_set1_epi8(1)),
                                  _mm512_mask_blend_epi8(kOdd, even, _mm512_slli_epi16(odd, 8)),
                                  _mm512_mask_blend_epi8(kOdd, _mm512_srli_epi16(even, 8), odd));
  };
  int64_t at = 0;
  for (; at + 64 < count; at += 64)
    _mm512_storeu_si512(out + at, sixty_four(_mm512_loadu_si512(in + at)));
  const __mmask64 mask = first_bytes(count - at);
  _mm512_mask_storeu_epi8(out + at, mask, sixty_four(_mm512_maskz_loadu_epi8(mask, in + at)));
}

}  // namespace tegula::kernels::avx512
