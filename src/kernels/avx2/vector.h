#pragma once

#include <immintrin.h>

#include "kernels/generic/tiles.h"

namespace tegula::kernels::avx2 {

TG_INLINE __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

TG_INLINE __m128i load_half(const void* from) {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}

TG_INLINE void store(void* to, __m256i value) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), value);
}

TG_INLINE __m256i load_widened(const int8_t* from) { return _mm256_cvtepi8_epi16(load_half(from)); }

TG_INLINE __m256i broadcast(const void* from) {
  return _mm256_broadcastd_epi32(_mm_loadu_si32(from));
}

/// All ones in the first `count` 32-bit lanes.
TG_INLINE __m256i first_lanes(int64_t count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int32_t>(count)),
                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

/// Stores the first `count` bytes, which are fewer than 16.
TG_INLINE void store_some(int8_t* to, __m128i bytes, int64_t count) {
  if ((count & 8) != 0) {
    _mm_storeu_si64(to, bytes);
    bytes = _mm_srli_si128(bytes, 8);
    to += 8;
  }
  if ((count & 4) != 0) {
    _mm_storeu_si32(to, bytes);
    bytes = _mm_srli_si128(bytes, 4);
    to += 4;
  }
  auto rest = static_cast<uint32_t>(_mm_cvtsi128_si32(bytes));
  for (int64_t i = 0; i < (count & 3); ++i, rest >>= 8) to[i] = static_cast<int8_t>(rest);
}

/// Hides an offset from the optimiser, so that its scaling stays in each load's addressing mode.
TG_INLINE int64_t opaque(int64_t offset) {
  asm("" : "+r"(offset));
  return offset;
}

/// In assembly, because with intrinsics GCC keeps several products live at once and spills the
/// sums.
template <bool kHasVnni>
TG_INLINE void multiply_add(__m256i& sum, __m256i values, __m256i weights) {
  if constexpr (kHasVnni) {
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(values), "x"(weights));
    return;
  }
  __m256i product;
  asm("vpmaddwd %[w], %[v], %[p]\n\tvpaddd %[p], %[s], %[s]"
      : [s] "+x"(sum), [p] "=&x"(product)
      : [v] "x"(values), [w] "x"(weights));
}

TG_INLINE __m256i odd_lanes(__m256i x) { return _mm256_shuffle_epi32(x, 0xF5); }

}  // namespace tegula::kernels::avx2
