/* What every microcontroller kernel builds on. The kernels are valid as C99 and as C++, and their
 * parameters are structs with the same layout on every little-endian processor. */
#ifndef TEGULA_EMBEDDED_KERNELS_ELEMENTS_H
#define TEGULA_EMBEDDED_KERNELS_ELEMENTS_H

#include "embedded/float_rules.h"
#include "embedded/mcu_model.h"

/* Tensors of different types share the arena, so the compiler must neither merge two kernels nor
 * assume that an output cannot overlap an input. */
#ifdef __GNUC__
#define TG_KERNEL static __attribute__((noinline, unused))
#define TG_INLINE static inline __attribute__((always_inline))
#define TG_MAY_ALIAS __attribute__((may_alias))
#else
#define TG_KERNEL static
#define TG_INLINE static inline
#define TG_MAY_ALIAS
#endif

/* Before a loop of four rounds. */
#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 8)
#define TG_UNROLL _Pragma("GCC unroll 8")
#else
#define TG_UNROLL
#endif

typedef int16_t TG_MAY_ALIAS tg_any_int16;
typedef int32_t TG_MAY_ALIAS tg_any_int32;
typedef int64_t TG_MAY_ALIAS tg_any_int64;

static inline int32_t tg_least(int32_t a, int32_t b) { return a < b ? a : b; }

/* For int8 and int16. */
TG_INLINE int32_t tg_load_narrow(const void* array, int32_t type, int32_t i) {
  return type == TG_MCU_INT8 ? ((const int8_t*)array)[i] : ((const tg_any_int16*)array)[i];
}

/* For any type but float32. */
static inline int64_t tg_load(const void* array, int32_t type, int32_t i) {
  if (type == TG_MCU_UINT8 || type == TG_MCU_BOOL) return ((const uint8_t*)array)[i];
  if (type == TG_MCU_INT32) return ((const tg_any_int32*)array)[i];
  if (type == TG_MCU_INT64) return ((const tg_any_int64*)array)[i];
  return tg_load_narrow(array, type, i);
}

static inline void tg_store(void* array, int32_t type, int32_t i, int64_t value) {
  if (type == TG_MCU_INT8 || type == TG_MCU_UINT8) {
    ((uint8_t*)array)[i] = (uint8_t)value;
  } else if (type == TG_MCU_INT16) {
    ((tg_any_int16*)array)[i] = (int16_t)value;
  } else if (type == TG_MCU_INT32) {
    ((tg_any_int32*)array)[i] = (int32_t)value;
  } else if (type == TG_MCU_INT64) {
    ((tg_any_int64*)array)[i] = value;
  } else {
    ((uint8_t*)array)[i] = value != 0;
  }
}

typedef struct {
  float low, high;
} tg_float_range;

/* NaN passes through. */
static inline float tg_clamp_float(float x, tg_float_range range) {
  const float raised = x < range.low ? range.low : x;
  return raised > range.high ? range.high : raised;
}

/* How sums become the values of an integer tensor. */
typedef struct {
  int32_t type, rule, zero_point, low, high;
} tg_output;

static inline int32_t tg_finish_output(const tg_output* output, int32_t scaled) {
  return tg_clamp(tg_wrapping_add(scaled, output->zero_point), output->low, output->high);
}

static inline int32_t tg_output_of(const tg_output* output, int64_t sum, int32_t fraction,
                                   int32_t exponent) {
  return tg_finish_output(output, tg_scale_sum(output->rule, sum, fraction, exponent));
}

#endif
