#pragma once

#include <immintrin.h>

#include "kernels/generic/lanes.h"

namespace tegula::kernels {

/// The `Dot` of a `BlockSet` for AVX2 or AVX-512. VNNI is written in assembly, so that the compiler
/// emits it nowhere else.
template <int kWidth, bool kHasVnni>
struct X86Dot {
  static constexpr int kLanes = kWidth;
  static constexpr int kVectors = kLanes == 16 ? 4 : kHasVnni ? 2 : 1;
  static constexpr int kByteOffset = 0;
  using Bits = typename Lanes<kLanes>::Bits;
  using Words = typename Lanes<kLanes>::Words;

  template <bool kHas4Bits>
  TG_INLINE static void add(Bits& sums, Words weights, const int8_t* inputs) {
    int32_t four = 0;
    __builtin_memcpy(&four, inputs, sizeof four);
    const Bits all = Bits{} + four;
    if constexpr (kHasVnni && kLanes == 16) {
      asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(weights), "v"(all));
    } else if constexpr (kHasVnni) {
      asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(weights), "x"(all));
    } else if constexpr (kHas4Bits) {
      sums += small_products(weights, all, 1);
    } else {
      // Whole bytes could saturate the sum of a pair.
      sums += small_products(weights & 0x0F0F0F0F, all, 1) +
              small_products(weights >> 4 & 0x0F0F0F0F, all, 16);
    }
  }

 private:
  template <typename Unsigned, typename Signed>
  TG_INLINE static Signed small_products(Unsigned weights, Signed inputs, int16_t factor) {
    if constexpr (kLanes == 16) {
      return Signed(_mm512_madd_epi16(_mm512_maddubs_epi16(__m512i(weights), __m512i(inputs)),
                                      _mm512_set1_epi16(factor)));
    } else {
      return Signed(_mm256_madd_epi16(_mm256_maddubs_epi16(__m256i(weights), __m256i(inputs)),
                                      _mm256_set1_epi16(factor)));
    }
  }
};

}  // namespace tegula::kernels
