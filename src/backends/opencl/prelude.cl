/* What every program starts with, before the rules that it shares with the other backends. */

/* A fused multiply-add rounds once where the host rounds twice. */
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* A vector in global memory, at a multiple of its size. GPUs split `vload` into single elements. */
#define AT(type, pointer) (*(global type*)(pointer))

/* A vector in a private array. */
#define GET1(from) (*(from))
#define GET2(from) vload2(0, from)
#define GET4(from) vload4(0, from)
#define GET8(from) vload8(0, from)
#define GET16(from) vload16(0, from)
#define PUT1(value, to) (*(to) = (value))
#define PUT2(value, to) vstore2(value, 0, to)
#define PUT4(value, to) vstore4(value, 0, to)
#define PUT8(value, to) vstore8(value, 0, to)
#define PUT16(value, to) vstore16(value, 0, to)

/* x / by with no division, for x below 2^31 and an argument that `Piece::divisors` added. */
#define QUOTIENT(x, by) \
  ((int)(((uint)((ulong)(uint)(x) * (uint)by##_factor >> 32) + (uint)(x)) >> by##_shift))


/* NaN stays. */
#define BETWEEN(type, x, low, high) ((x) < low ? (type)low : (x) > high ? (type)high : (x))

#define IS_MORE(a, b) ((a) > (b))
#define IS_LESS(a, b) ((a) < (b))
/* A strict order even with NaNs, which are the largest. */
#define RANKS_ABOVE(a, b) ((a) > (b) || ((a) != (a) && (b) == (b)))
#define RANKS_BELOW(a, b) RANKS_ABOVE(b, a)

/* `tg_rescale` and `tg_round_to_even` on vectors of N lanes. */
#define VECTOR_RULES(N, LANES) \
  static inline int##N rescale##LANES(int##N x, int##N fraction, int##N exponent) { \
    const int##N shifted = as_int##N(as_uint##N(x) << as_uint##N(max(exponent, (int##N)0))); \
    const int##N high = \
        convert_int##N((convert_long##N(shifted) * convert_long##N(fraction) + (1L << 30)) >> 31); \
    const int##N right = max(-exponent, (int##N)0); \
    const int##N mask = as_int##N(((uint##N)1 << as_uint##N(right)) - 1u); \
    const int##N is_past_half = (((mask >> 1) - (high >> 31)) - (high & mask)) >> 31; \
    return (high >> right) - is_past_half; \
  } \
  /* It stops at 2^17, past every quantized type. Adding 1.5 * 2^23 leaves no bits for a fraction. */ \
  static inline int##N round_to_even##LANES(float##N x) { \
    const float##N raised = x > -0x1p17f ? x : (float##N)-0x1p17f; \
    return as_int##N((raised < 0x1p17f ? raised : (float##N)0x1p17f) + 0x1.8p23f) - 0x4B400000; \
  }
VECTOR_RULES(, 1)
VECTOR_RULES(2, 2)
VECTOR_RULES(4, 4)
VECTOR_RULES(8, 8)
VECTOR_RULES(16, 16)

/* Joins the `value` of each `member` of a work group by an `expression` of `value` and `other`.
 * Every member gets the result. */
#define JOIN_ALONE(type, size, shared, value, expression)
#define JOIN_TEAM(type, size, shared, value, expression) \
  for (int reach = size / 2; reach > 0; reach /= 2) { \
    barrier(CLK_LOCAL_MEM_FENCE); \
    shared[member] = as_int(value); \
    barrier(CLK_LOCAL_MEM_FENCE); \
    const type other = as_##type(shared[member ^ reach]); \
    value = expression; \
  }
