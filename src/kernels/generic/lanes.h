#pragma once

#include <cstdint>

#ifdef __AVX512F__
#include <immintrin.h>
#endif

#define TG_INLINE [[gnu::always_inline]] inline
// Builds with sanitizers define it as nothing: instrumenting the unrolled loops takes many minutes.
#ifndef TG_UNROLL
#define TG_UNROLL _Pragma("GCC unroll 32")
#endif

// The kernels in this folder are shared by all instruction sets. Each set instantiates them with
// its own width or types, and they use no other template, so the linker cannot substitute one set's
// code for another's.
namespace tegula::kernels {

/// Vectors of floats, in the compiler's vector extension. Some functions are templates because GCC
/// does not treat the typedef as a vector until the class is instantiated.
template <int kLanes>
struct Lanes {
  // A `using` alias would lose the attribute in a template.
  typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));
  typedef int32_t Bits __attribute__((vector_size(kLanes * sizeof(float))));
  typedef uint32_t Words __attribute__((vector_size(kLanes * sizeof(float))));
  typedef uint64_t Wide __attribute__((vector_size(kLanes * sizeof(float))));

  TG_INLINE static Vector all(float value) { return value - Vector{}; }

  TG_INLINE static Vector load(const float* from) {
    Vector vector;
    __builtin_memcpy(&vector, from, sizeof vector);
    return vector;
  }

  TG_INLINE static void store(float* to, Vector vector) {
    __builtin_memcpy(to, &vector, sizeof vector);
  }

  /// The first `count` lanes, and zeros. `count` must be below `kLanes`.
  TG_INLINE static Vector load_some(const float* from, int64_t count) {
    float lanes[kLanes];
#ifdef __AVX512F__
    if constexpr (kLanes == 16) {
      _mm512_storeu_ps(lanes, _mm512_maskz_loadu_ps((1U << count) - 1, from));
      return load(lanes);
    }
#endif
    TG_UNROLL for (int i = 0; i < kLanes; ++i) lanes[i] = i < count ? from[i] : 0;
    return load(lanes);
  }

  /// Stores the first `count` lanes. `count` must be below `kLanes`.
  template <typename Floats>
  TG_INLINE static void store_some(float* to, Floats vector, int64_t count) {
#ifdef __AVX512F__
    if constexpr (kLanes == 16) return _mm512_mask_storeu_ps(to, (1U << count) - 1, vector);
#endif
    float lanes[kLanes];
    store(lanes, vector);
    int done = 0;
    TG_UNROLL for (int piece = kLanes / 2; piece > 0; piece /= 2) {
      if ((count & piece) == 0) continue;
      __builtin_memcpy(to + done, lanes + done, piece * sizeof(float));
      done += piece;
    }
  }

  /// NaN passes through.
  TG_INLINE static Vector clamped(Vector x, Vector low, Vector high) {
    const Vector raised = x < low ? low : x;
    return raised > high ? high : raised;
  }

  template <typename Floats>
  TG_INLINE static float total(Floats x) {
    if constexpr (sizeof x == 4 * sizeof(float)) {
      x += __builtin_shufflevector(x, x, 2, 3, 2, 3);
      return x[0] + x[1];
    } else if constexpr (sizeof x == 16 * sizeof(float)) {
      return total(__builtin_shufflevector(x, x, 0, 1, 2, 3, 4, 5, 6, 7) +
                   __builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15));
    } else {
      return total(__builtin_shufflevector(x, x, 0, 1, 2, 3) +
                   __builtin_shufflevector(x, x, 4, 5, 6, 7));
    }
  }
};

}  // namespace tegula::kernels
