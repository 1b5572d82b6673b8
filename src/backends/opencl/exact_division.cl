/* Divisions and square roots of floats in integers. OpenCL 1.2 lets `/` be 2.5 ulp off, and sqrt 3. */

/* A finite float other than 0 is digits * 2^twos, with the digits from 2^23 up to 2^24. */
typedef struct {
  ulong digits;
  int twos;
} tg_parts;

static inline tg_parts tg_parts_of(float x) {
  const uint field = as_uint(x) >> 23 & 255;
  const uint digits = (as_uint(x) & 0x7FFFFF) | (field != 0 ? 0x800000 : 0);
  const int spare = clz(digits) - 8;
  const tg_parts parts = {digits << spare, (int)max(field, 1U) - 150 - spare};
  return parts;
}

/* The float nearest to digits * 2^twos, ties to even. The digits are from 2^25 up to 2^62, and the
 * lowest is set if the true value has any more. */
static inline float tg_nearest_float(ulong digits, int twos) {
  const int dropped = min(max(40 - (int)clz(digits), -149 - twos), 63);
  const ulong kept = (digits + (1UL << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
  if (kept == 0) return 0;
  return as_float((uint)min(((ulong)(twos + dropped + 149) << 23) + kept, 0x7F800000UL));
}

static inline int tg_is_ordinary(float x) { return (as_uint(x) << 1) - 1 < 0xFEFFFFFFU; }

static inline float tg_with_sign_of_quotient(float size, float a, float b) {
  return as_float(as_uint(size) | ((as_uint(a) ^ as_uint(b)) & 0x80000000U));
}

static inline float tg_exact_quotient(float a, float b) {
  const uint top = as_uint(a) << 1, bottom = as_uint(b) << 1;
  if (isnan(a) || isnan(b)) return NAN;
  if (!tg_is_ordinary(a) || !tg_is_ordinary(b)) {
    return top == bottom ? NAN : tg_with_sign_of_quotient(top > bottom ? INFINITY : 0.0f, a, b);
  }
  const tg_parts x = tg_parts_of(a), y = tg_parts_of(b);
  const ulong digits = (x.digits << 28) / y.digits;
  const ulong is_inexact = digits * y.digits != x.digits << 28;
  return tg_with_sign_of_quotient(tg_nearest_float(digits | is_inexact, x.twos - y.twos - 28), a, b);
}

/* The floor of the true quotient, which that of a rounded one can pass. */
static inline float tg_floor_quotient(float a, float b) {
  if (!tg_is_ordinary(a) || !tg_is_ordinary(b)) return tg_exact_quotient(a, b);
  const tg_parts x = tg_parts_of(a), y = tg_parts_of(b);
  const int twos = x.twos - y.twos;
  const int is_negative = (as_int(a) ^ as_int(b)) < 0;
  if (twos < 0) return is_negative ? -1.0f : 0.0f;
  if (twos > 56) return tg_exact_quotient(a, b); /* Its fraction cannot change how it rounds. */
  /* Long division in two steps, each of which fits 64 bits. */
  const int later = twos / 2;
  const ulong first = x.digits << (twos - later), second = first % y.digits << later;
  const ulong whole = (first / y.digits << later) + second / y.digits;
  return tg_with_sign_of_quotient(convert_float_rte(whole + (is_negative && second % y.digits != 0)), a, b);
}

static inline float tg_exact_root(float x) {
  if (as_int(x) < 0) return as_uint(x) << 1 == 0 ? x : NAN;
  if (!tg_is_ordinary(x)) return x;
  const tg_parts parts = tg_parts_of(x);
  const int shift = 28 + (parts.twos & 1);
  const ulong square = parts.digits << shift;
  ulong root = 0;
  for (ulong bit = 1UL << 26; bit != 0; bit >>= 1) {
    if ((root + bit) * (root + bit) <= square) root += bit;
  }
  return tg_nearest_float(root | (root * root != square), (parts.twos - shift) / 2);
}
