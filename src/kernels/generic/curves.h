#pragma once

#include "kernels/generic/lanes.h"
#include "kernels/kernels.h"

namespace tegula::kernels {

/// Functions of floats, each within about 1e-6 of its true value.
template <int kLanes>
class Curves {
 public:
  static void curve(Curve curve, const float* in, float* out, int64_t count, float low,
                    float high) {
    const auto each = [&](auto function) __attribute__((always_inline)) {
      map(
          in, out, count, 0, [&](Vector x) __attribute__((always_inline)) {
            return L::clamped(function(x), L::all(low), L::all(high));
          });
    };
    switch (curve) {
      case Curve::kSqrt:
        return each([](Vector x) {
          TG_UNROLL for (int i = 0; i < kLanes; ++i) x[i] = __builtin_sqrtf(x[i]);
          return x;
        });
      case Curve::kExp:
        return each([](Vector x) { return exp(x); });
      case Curve::kTanh:
        return each([](Vector x) { return tanh(x); });
      case Curve::kLogistic:
        return each([](Vector x) { return 1 / (1 + exp(-x)); });
      case Curve::kErf:
        return each([](Vector x) { return erf(x); });
      case Curve::kGelu:
        return each([](Vector x) {
          const Vector tail = erfc(size(x) * 0.70710678F);
          return 0.5F * x * (x < 0 ? tail : 2 - tail);
        });
      case Curve::kGeluByTanh:
        return each(
            [](Vector x) { return x / (1 + exp(x * (-1.5957691F - 0.07135482F * x * x))); });
    }
  }

  static void softmax(float beta, const float* in, float* out, int64_t count) {
    Vector tops = L::all(in[0]);
    int64_t at = 0;
    for (; at + kLanes <= count; at += kLanes) {
      const Vector x = L::load(in + at);
      tops = x > tops ? x : tops;
    }
    float top = in[0];
    TG_UNROLL for (int i = 0; i < kLanes; ++i) top = tops[i] > top ? tops[i] : top;
    for (; at < count; ++at) top = in[at] > top ? in[at] : top;
    map(in, out, count, top, [=](Vector x) { return exp((x - top) * beta); });
    const float scale = 1 / sum(out, count);
    for (int64_t i = 0; i < count; ++i) out[i] *= scale;
  }

  // Sums short blocks in float and adds the blocks in double, so that a long sum stays accurate.
  static float sum(const float* in, int64_t count) {
    constexpr int64_t kAtOnce = 32 * 4 * kLanes;
    if (count <= kAtOnce) return short_sum(in, count);
    double total = 0;
    for (int64_t at = 0; at < count; at += kAtOnce) {
      total += short_sum(in + at, count - at < kAtOnce ? count - at : kAtOnce);
    }
    return static_cast<float>(total);
  }

 private:
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;
  using Bits = typename L::Bits;

  TG_INLINE static float short_sum(const float* in, int64_t count) {
    Vector parts[4] = {};
    int64_t at = 0;
    for (; at + 4 * kLanes <= count; at += 4 * kLanes) {
      TG_UNROLL for (int i = 0; i < 4; ++i) parts[i] += L::load(in + at + i * kLanes);
    }
    for (; at + kLanes <= count; at += kLanes) parts[0] += L::load(in + at);
    float total = L::total((parts[0] + parts[1]) + (parts[2] + parts[3]));
    for (; at < count; ++at) total += in[at];
    return total;
  }

  // The tail is padded to a whole vector and goes through the same instructions, so that results do
  // not depend on how the work is divided among threads.
  template <typename Function>
  [[gnu::flatten]] static void map(const float* in, float* out, int64_t count, float filler,
                                   Function function) {
    for (int64_t at = 0; at < count; at += kLanes) {
      const bool is_whole = at + kLanes <= count;
      Vector x;
      if (is_whole) [[likely]] {
        x = L::load(in + at);
      } else {
        float rest[kLanes];
        for (int i = 0; i < kLanes; ++i) rest[i] = at + i < count ? in[at + i] : filler;
        x = L::load(rest);
      }
      x = function(x);
      if (!is_whole) return L::store_some(out + at, x, count - at);
      L::store(out + at, x);
    }
  }

  TG_INLINE static Vector size(Vector x) { return Vector(Bits(x) & INT32_MAX); }
  TG_INLINE static Vector with_sign(Vector value, Vector of) {
    return Vector(Bits(value) | (Bits(of) & INT32_MIN));
  }

  // Coefficients are listed from the lowest power up.
  template <typename... Rest>
  TG_INLINE static Vector polynomial(Vector x, float first, Rest... rest) {
    if constexpr (sizeof...(rest) == 0) {
      return L::all(first);
    } else {
      return first + x * polynomial(x, rest...);
    }
  }

  // exp(x) = 2^n * exp(r), with a Taylor series for exp(r). 2^n is applied as two factors, so that
  // results can be subnormal or infinite. Inputs whose result is 0 are masked out first, since an
  // underflow can be slow.
  TG_INLINE static Vector exp(Vector x) {
    constexpr float kShifter = 0x1.8p23F;  // Adding it leaves an integer in the low bits.
    const Bits vanishes = x < -104.0F;
    x = Vector(Bits(x > 89.0F ? L::all(89) : x) & ~vanishes);
    const Vector shifted = x * 1.44269504F + kShifter;
    const Vector n = shifted - kShifter;
    const Vector r = x - n * 0.693359375F + n * 2.12194440e-4F;
    const Vector series =
        polynomial(r, 1, 1, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
    // Twice the exponent's bias, plus n. The mask keeps a NaN's bits from overflowing.
    const Bits both = ((Bits(shifted) & 511) + 254) & 511;
    const Bits half = both >> 1;
    const Vector result = series * Vector(half << 23) * Vector(((both - half) & 255) << 23);
    return Vector(Bits(result) & ~vanishes);
  }

  TG_INLINE static Vector tanh(Vector x) {
    const Vector near_zero =
        x * polynomial(x * x, 1, -1.0F / 3, 2.0F / 15, -17.0F / 315, 62.0F / 2835);
    const Vector far = with_sign(1 - 2 / (exp(2 * size(x)) + 1), x);
    return size(x) < 0.3F ? near_zero : far;
  }

  // For x >= 0: formula 7.1.26 of Abramowitz and Stegun.
  TG_INLINE static Vector erfc(Vector x) {
    const Vector t = 1 / (1 + 0.3275911F * x);
    return t * exp(-x * x) *
           polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F);
  }

  TG_INLINE static Vector erf(Vector x) {
    constexpr float kSlope = 1.12837917F;
    const Vector near_zero = x * polynomial(x * x, kSlope, -kSlope / 3, kSlope / 10, -kSlope / 42,
                                            kSlope / 216, -kSlope / 1320);
    return size(x) < 0.5F ? near_zero : with_sign(1 - erfc(size(x)), x);
  }
};

}  // namespace tegula::kernels
