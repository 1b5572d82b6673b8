#pragma once

#include <cstdint>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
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
  typedef uint16_t Shorts __attribute__((vector_size(kLanes * sizeof(uint16_t))));
  typedef uint8_t Octets __attribute__((vector_size(kLanes)));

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

  template <typename To, typename From>
  TG_INLINE static To converted(From x) {
    return __builtin_convertvector(x, To);
  }

  // GCC widens and narrows its own vectors in several steps, so x86 has intrinsics here.

  TG_INLINE static Bits load_bytes(const uint8_t* from) {
    Octets own;
    __builtin_memcpy(&own, from, sizeof own);
#ifdef __AVX512F__
    if constexpr (kLanes == 16) return Bits(_mm512_cvtepu8_epi32(__m128i(own)));
#endif
    return converted<Bits>(own);
  }

  TG_INLINE static Words load_shorts(const uint8_t* from) {
    Shorts own;
    __builtin_memcpy(&own, from, sizeof own);
#ifdef __AVX512F__
    if constexpr (kLanes == 16) return Words(_mm512_cvtepu16_epi32(__m256i(own)));
#elif defined(__AVX2__)
    if constexpr (kLanes == 8) return Words(_mm256_cvtepu16_epi32(__m128i(own)));
#endif
    return converted<Words>(own);
  }

  template <typename Integers>
  TG_INLINE static void store_bytes(int8_t* to, Integers x) {
    Octets own;
    own = converted<Octets>(x);
    __builtin_memcpy(to, &own, sizeof own);
  }

  /// From float16.
  TG_INLINE static Vector load_halves(const uint8_t* from) {
    Shorts own;
    __builtin_memcpy(&own, from, sizeof own);
#if defined(__AVX512F__)
    return Vector(_mm512_cvtph_ps(__m256i(own)));
#elif defined(__F16C__)
    return Vector(_mm256_cvtph_ps(__m128i(own)));
#elif defined(__aarch64__)
    return Vector(vcvt_f32_f16(float16x4_t(own)));
#else
    return widened(converted<Words>(own));
#endif
  }

  template <typename Unsigned>
  TG_INLINE static Vector widened(Unsigned bits) {
    const Unsigned size = (bits & 0x7FFF) << 13;
    const auto finite = Unsigned(Vector(size) * 0x1p112F);
    return Vector((size >= 0x0F800000 ? size | 0x7F800000 : finite) | (bits & 0x8000) << 16);
  }

  /// Joins all lanes, with a function that takes vectors of any width and single values.
  template <typename Any, typename Join>
  TG_INLINE static auto across(Any x, Join join) {
    if constexpr (sizeof x == 4 * sizeof(float)) {
      x = join(x, __builtin_shufflevector(x, x, 2, 3, 2, 3));
      return join(x[0], x[1]);
    } else if constexpr (sizeof x == 16 * sizeof(float)) {
      return across(join(__builtin_shufflevector(x, x, 0, 1, 2, 3, 4, 5, 6, 7),
                         __builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15)),
                    join);
    } else {
      return across(join(__builtin_shufflevector(x, x, 0, 1, 2, 3),
                         __builtin_shufflevector(x, x, 4, 5, 6, 7)),
                    join);
    }
  }

  /// NaN passes through.
  TG_INLINE static Vector clamped(Vector x, Vector low, Vector high) {
    const Vector raised = x < low ? low : x;
    return raised > high ? high : raised;
  }

  template <typename Floats>
  TG_INLINE static float total(Floats x) {
    return across(x, [](auto a, auto b) { return a + b; });
  }
};

}  // namespace tegula::kernels
