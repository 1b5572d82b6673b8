#pragma once

#include "kernels/generic/lanes.h"

#if defined(__FMA__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace tegula::kernels {

/// sum += a * b, fused whenever the instruction set has FMA. Left to itself, a compiler may fuse it
/// in one tile shape and not in another, and then the thread count changes a result's last bit.
template <typename Floats>
TG_INLINE static void multiply_add(Floats& sum, Floats a, Floats b) {
#if defined(__FMA__)
  if constexpr (sizeof sum == 16 * sizeof(float)) {
    sum = _mm512_fmadd_ps(a, b, sum);
  } else if constexpr (sizeof sum == 8 * sizeof(float)) {
    sum = _mm256_fmadd_ps(a, b, sum);
  } else {
    sum = _mm_fmadd_ps(a, b, sum);
  }
#elif defined(__aarch64__)
  sum = vfmaq_f32(sum, a, b);
#else
  sum += a * b;
#endif
}

template <typename Floats>
[[gnu::noinline]] static Floats fused_by_lanes(Floats sum, Floats a, Floats b) {
  for (unsigned i = 0; i < sizeof sum / sizeof(float); ++i)
    sum[i] = __builtin_fmaf(a[i], b[i], sum[i]);
  return sum;
}

/// As `multiply_add`, but fused in every instruction set.
template <typename Floats>
TG_INLINE static void fused_multiply_add(Floats& sum, Floats a, Floats b) {
#if defined(__FMA__) || defined(__aarch64__)
  multiply_add(sum, a, b);
#else
  sum = fused_by_lanes(sum, a, b);
#endif
}

#ifdef __aarch64__
/// sum += a * b[lane]. In assembly, or GCC takes the lanes apart in other registers.
template <typename Floats>
TG_INLINE static void multiply_add_lane(Floats& sum, Floats a, Floats b, int lane) {
  if (lane == 0) asm volatile("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(sum) : "w"(a), "w"(b));
  if (lane == 1) asm volatile("fmla %0.4s, %1.4s, %2.s[1]" : "+w"(sum) : "w"(a), "w"(b));
  if (lane == 2) asm volatile("fmla %0.4s, %1.4s, %2.s[2]" : "+w"(sum) : "w"(a), "w"(b));
  if (lane == 3) asm volatile("fmla %0.4s, %1.4s, %2.s[3]" : "+w"(sum) : "w"(a), "w"(b));
}
#endif

}  // namespace tegula::kernels
