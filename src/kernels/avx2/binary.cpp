#include "kernels/avx2/avx2.h"
#include "kernels/avx2/scalers.h"
#include "kernels/portable/portable.h"
#include "kernels/sum_estimate.h"

namespace tegula::kernels::avx2 {
namespace {

TG_INLINE __m256i eight_from(const int8_t* from) {
  return _mm256_cvtepi8_epi32(_mm_loadu_si64(from));
}

// `tg_binary_apply` on eight values, without adding the output's zero point or clamping.
template <int kKind, bool kInFloat32>
class Exact {
 public:
  TG_INLINE explicit Exact(const tg_binary& op)
      : op_(op), scalers_{scaler(0), scaler(1), scaler(2)} {}

  TG_INLINE __m256i operator()(const int8_t* a, const int8_t* b) const {
    const __m256i x = _mm256_sub_epi32(eight_from(a), _mm256_set1_epi32(op_.zero_points[0]));
    const __m256i y = _mm256_sub_epi32(eight_from(b), _mm256_set1_epi32(op_.zero_points[1]));
    if (kInFloat32) {
      const __m256 first = scale(0) * _mm256_cvtepi32_ps(x);
      const __m256 second = scale(1) * _mm256_cvtepi32_ps(y);
      const __m256 real = kKind == TG_BINARY_MULTIPLY ? first * second
                          : kKind == TG_BINARY_ADD    ? first + second
                                                      : first - second;
      return round_to_even(real / scale(2));
    }
    if (kKind == TG_BINARY_MULTIPLY) return scalers_[2](_mm256_mullo_epi32(x, y));
    const __m256i headroom = _mm256_set1_epi32(op_.headroom_bits);
    const __m256i first = scalers_[0](_mm256_sllv_epi32(x, headroom));
    const __m256i second = scalers_[1](_mm256_sllv_epi32(y, headroom));
    return scalers_[2](kKind == TG_BINARY_ADD ? _mm256_add_epi32(first, second)
                                              : _mm256_sub_epi32(first, second));
  }

 private:
  TG_INLINE ExactScaler scaler(int i) const {
    return {_mm256_set1_epi32(op_.fractions[i]), _mm256_set1_epi32(op_.exponents[i])};
  }
  TG_INLINE __m256 scale(int i) const {
    return _mm256_castsi256_ps(_mm256_set1_epi32(op_.fractions[i]));
  }

  const tg_binary op_;
  const ExactScaler scalers_[3];
};

// `tg_binary_fused` on eight values, also without the output's zero point or the clamp.
template <int kKind>
class Fused {
 public:
  TG_INLINE explicit Fused(const tg_binary& op) : op_(op) {}

  TG_INLINE __m256i operator()(const int8_t* a, const int8_t* b) const {
    const auto plus = [](const int8_t* from, int32_t offset) __attribute__((always_inline)) {
      return _mm256_cvtepi32_ps(_mm256_add_epi32(eight_from(from), _mm256_set1_epi32(offset)));
    };
    const __m256 steps =
        kKind == TG_BINARY_MULTIPLY
            ? plus(a, -op_.zero_points[0]) * plus(b, -op_.zero_points[1]) * real(0) + real(2)
            : _mm256_fmadd_ps(plus(a, op_.exponents[0]), real(0),
                              _mm256_fmadd_ps(plus(b, op_.exponents[1]), real(1), real(2)));
    return _mm256_sub_epi32(round_to_even(steps),
                            _mm256_set1_epi32(op_.exponents[2] + op_.zero_points[2]));
  }

 private:
  TG_INLINE __m256 real(int i) const {
    return _mm256_castsi256_ps(_mm256_set1_epi32(op_.fractions[i]));
  }

  const tg_binary op_;
};

template <typename Rule>
void exactly(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  const Rule exact(op);
  const Narrower narrower({op.zero_points[2], op.low, op.high});
  const auto words = [&](int64_t at) __attribute__((always_inline)) {
    return narrower.wrapped_words(exact(a + at, b + at), exact(a + at + 8, b + at + 8));
  };
  int64_t at = 0;
  for (; at + 32 <= count; at += 32) store(out + at, narrower.bytes(words(at), words(at + 16)));
  for (; at + 8 <= count; at += 8) {
    __m256i x = exact(a + at, b + at);
    x = narrower.wrapped_words(x, x);
    _mm_storeu_si64(out + at, _mm256_castsi256_si128(narrower.bytes(x, x)));
  }
  if (at < count) portable::binary(op, a + at, b + at, out + at, count - at);
}

template <int kKind>
void sum(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  const SumEstimate estimate =
      count >= SumEstimate::kLeastValues ? estimate_sum(op) : SumEstimate();
  const Exact<kKind, false> exact(op);
  const Narrower narrower({op.zero_points[2], op.low, op.high});
  const __m256i bits = _mm256_set1_epi32(estimate.bits);
  const __m256i fraction_mask = _mm256_set1_epi32((1 << estimate.bits) - 1);
  const __m256i near = _mm256_set1_epi32(2 * estimate.margin + 1);
  int64_t at = 0;
  for (; estimate.bits != 0 && at + 32 <= count; at += 32) {
    __m256i values[4];
    __m256i least = fraction_mask;
    TG_UNROLL for (int i = 0; i < 4; ++i) {
      const __m256i x = _mm256_add_epi32(
          _mm256_mullo_epi32(eight_from(a + at + 8 * i), _mm256_set1_epi32(estimate.factors[0])),
          _mm256_mullo_epi32(eight_from(b + at + 8 * i), _mm256_set1_epi32(estimate.factors[1])));
      const __m256i raised = _mm256_add_epi32(x, _mm256_set1_epi32(estimate.start));
      least = _mm256_min_epi32(least, _mm256_and_si256(raised, fraction_mask));
      values[i] = _mm256_srav_epi32(raised, bits);
    }
    if (_mm256_movemask_epi8(_mm256_cmpgt_epi32(near, least)) != 0) [[unlikely]] {
      TG_UNROLL for (int i = 0; i < 4; ++i) {
        values[i] = _mm256_add_epi32(exact(a + at + 8 * i, b + at + 8 * i),
                                     _mm256_set1_epi32(op.zero_points[2]));
      }
    }
    store(out + at, narrower.bytes(_mm256_packs_epi32(values[0], values[1]),
                                   _mm256_packs_epi32(values[2], values[3])));
  }
  if (at < count) exactly<Exact<kKind, false>>(op, a + at, b + at, out + at, count - at);
}

}  // namespace

void binary(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  const bool is_float = op.rounding == TG_ROUND_FLOAT32;
  auto* kernel = portable::binary;
  if (op.rounding == TG_ROUND_FUSED) {
    kernel = op.kind == TG_BINARY_ADD ? exactly<Fused<TG_BINARY_ADD>>
                                      : exactly<Fused<TG_BINARY_MULTIPLY>>;
  } else if (op.kind == TG_BINARY_ADD) {
    kernel = is_float ? exactly<Exact<TG_BINARY_ADD, true>> : sum<TG_BINARY_ADD>;
  } else if (op.kind == TG_BINARY_SUBTRACT) {
    kernel = is_float ? exactly<Exact<TG_BINARY_SUBTRACT, true>> : sum<TG_BINARY_SUBTRACT>;
  } else if (op.kind == TG_BINARY_MULTIPLY) {
    kernel = is_float ? exactly<Exact<TG_BINARY_MULTIPLY, true>>
                      : exactly<Exact<TG_BINARY_MULTIPLY, false>>;
  }
  kernel(op, a, b, out, count);
}

}  // namespace tegula::kernels::avx2
