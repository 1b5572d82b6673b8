/* The ways to multiply. Each MULTIPLY_* adds to `sums` the products of the word `x` with each word
 * of the vector `w`, where a word is one float or four int8. */

#define MULTIPLY_FLOAT32(sums, x, w, floats) sums += as_float(x) * as_##floats(w)

#define BYTES_AS_FLOATS(word) convert_float4(as_char4(word))
#define DOT_FLOATS(sum, a, b) (sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)
#define EACH_WORD(dot, type, sums, x, w) \
  sums = (type)(dot(sums.s0, x, w.s0), dot(sums.s1, x, w.s1), dot(sums.s2, x, w.s2), dot(sums.s3, x, w.s3))
#define DOT_AS_FLOATS(sum, x, w) DOT_FLOATS(sum, BYTES_AS_FLOATS(x), BYTES_AS_FLOATS(w))
#define MULTIPLY_FLOATS(sums, x, w, floats) EACH_WORD(DOT_AS_FLOATS, float4, sums, x, w)

/* Each channel has two neighbouring sums. */
#if defined(__AVX2__) && defined(__clang__)
#define ADD_PAIRS(a, b) as_int8(__builtin_ia32_pmaddwd256(a, b))
#else
#define ADD_PAIRS(a, b) (convert_int8(a.even) * convert_int8(b.even) + convert_int8(a.odd) * convert_int8(b.odd))
#endif
#define SUMS_OF_PAIRS(sums) (sums.even + sums.odd)
#define BYTES_AS_SHORTS(words) convert_short16(as_char16(words))
#define MULTIPLY_PAIRS(sums, x, w, floats) sums += ADD_PAIRS(BYTES_AS_SHORTS((uint4)x), BYTES_AS_SHORTS(w))

/* Where a device lacks a built-in, a stand-in with its definition lets tests run its kernels. */
static inline int sum_of_lanes(int4 lanes) { return lanes.x + lanes.y + lanes.z + lanes.w; }
#define SIGNED_DOT(a, b) sum_of_lanes(convert_int4(as_char4(a)) * convert_int4(as_char4(b)))

#ifndef HAS_KHRONOS
#define dot_4x8packed_ss_int(a, b) SIGNED_DOT(a, b)
#endif
#define DOT_KHRONOS(sum, x, w) (sum + dot_4x8packed_ss_int(x, w))
#define MULTIPLY_KHRONOS(sums, x, w, floats) EACH_WORD(DOT_KHRONOS, int4, sums, x, w)

#ifdef HAS_ARM
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
#else
#define arm_dot_acc(a, b, sum) (sum + SIGNED_DOT(a, b))
#endif
#define DOT_ARM(sum, x, w) arm_dot_acc(as_char4(x), as_char4(w), sum)
#define MULTIPLY_ARM(sums, x, w, floats) EACH_WORD(DOT_ARM, int4, sums, x, w)

/* Its second operand is unsigned, so each input gains 128, which the bias takes away again. */
#ifdef HAS_QUALCOMM
#pragma OPENCL EXTENSION cl_qcom_dot_product8 : enable
#else
#define qcom_dot8_acc(a, b, sum) add_sat(sum, sum_of_lanes(convert_int4(as_char4(a)) * convert_int4(as_uchar4(b))))
#endif
#define DOT_QUALCOMM(sum, x, w) qcom_dot8_acc(w, x ^ 0x80808080u, sum)
#define MULTIPLY_QUALCOMM(sums, x, w, floats) EACH_WORD(DOT_QUALCOMM, int4, sums, x, w)

static inline int dp4a(int sum, uint x, uint w) {
#ifdef HAS_NVIDIA
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(x), "r"(w));
  return sum;
#else
  return sum + SIGNED_DOT(x, w);
#endif
}
#define MULTIPLY_NVIDIA(sums, x, w, floats) EACH_WORD(dp4a, int4, sums, x, w)

/* As Qualcomm's, for a whole vector. A processor's driver compiles for older ones, so it has no built-in. */
#ifdef HAS_VNNI
#define ADD_BYTE_PRODUCTS(N) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"((uint##N)x), "v"(w))
#else
#define ADD_BYTE_PRODUCTS(N) \
  for (uint bit = 0; bit < 32; bit += 8) sums += (int)(x >> bit & 255) * (as_int##N(w << (24 - bit)) >> 24)
#endif
#define DEFINE_VNNI(N) \
  static inline int##N vnni_float##N(int##N sums, uint x, uint##N w) { \
    ADD_BYTE_PRODUCTS(N); \
    return sums; \
  }
DEFINE_VNNI(4)
DEFINE_VNNI(8)
DEFINE_VNNI(16)
#define MULTIPLY_VNNI(sums, x, w, floats) sums = vnni_##floats(sums, x ^ 0x80808080u, w)
