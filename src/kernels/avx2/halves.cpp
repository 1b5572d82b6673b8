// Conversions between float32 and float16, with F16C.
#include "kernels/avx2/avx2.h"
#include "kernels/avx2/vector.h"

namespace tegula::kernels::avx2 {
namespace {

constexpr int64_t kAtOnce = 8;

template <typename In, typename Out, typename Convert>
TG_INLINE void in_eights(const In* in, Out* out, int64_t count, Convert convert) {
  for (; count >= kAtOnce; count -= kAtOnce, in += kAtOnce, out += kAtOnce) convert(in, out);
  if (count == 0) return;
  In from[kAtOnce] = {};
  Out to[kAtOnce];
  __builtin_memcpy(from, in, count * sizeof(In));
  convert(from, to);
  __builtin_memcpy(out, to, count * sizeof(Out));
}

TG_INLINE __m128i halves_of(__m256 x) { return _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); }
TG_INLINE __m256 where_nan(__m256 x, __m256 chosen, __m256 otherwise) {
  return _mm256_blendv_ps(otherwise, chosen, _mm256_cmp_ps(x, x, _CMP_UNORD_Q));
}

void narrow_to_halves(const float* in, uint16_t* out, int64_t count) {
  in_eights(in, out, count, [](const float* from, uint16_t* to) {
    const __m256 x = _mm256_loadu_ps(from);
    // Of a NaN only the sign stays.
    const __m256 plain_nan =
        _mm256_or_ps(_mm256_and_ps(x, _mm256_set1_ps(-0.0F)), _mm256_set1_ps(__builtin_nanf("")));
    _mm_storeu_si128(reinterpret_cast<__m128i_u*>(to), halves_of(where_nan(x, plain_nan, x)));
  });
}

void widen_halves(const uint16_t* in, float* out, int64_t count) {
  in_eights(in, out, count, [](const uint16_t* from, float* to) {
    _mm256_storeu_ps(to, _mm256_cvtph_ps(load_half(from)));
  });
}

void round_to_halves(const float* in, float* out, int64_t count) {
  in_eights(in, out, count, [](const float* from, float* to) {
    const __m256 x = _mm256_loadu_ps(from);
    _mm256_storeu_ps(to, where_nan(x, x, _mm256_cvtph_ps(halves_of(x))));
  });
}

}  // namespace

const HalfKernels kHalves = {narrow_to_halves, widen_halves, round_to_halves};

}  // namespace tegula::kernels::avx2
