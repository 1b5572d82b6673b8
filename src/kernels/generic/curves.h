#pragma once

#include "kernels/generic/lanes.h"
#include "kernels/kernels.h"

namespace tegula::kernels {

/// Functions of floats, each within about 1e-6 of its true value. Compiled without contraction,
/// every width gives the same bits. Such a copy names its `User`, so that the linker keeps it
/// apart.
template <int kLanes, typename User = void>
class Curves {
 public:
  /// For values of at most 0. A result below 2^-126 becomes 0.
  template <typename Floats>
  TG_INLINE static Floats quick_exp(Floats x) {
    return power_of_two(x * kLog2E);
  }

  static void curve(Curve curve, const float* in, float* out, int64_t count, float low,
                    float high) {
    const auto each = [&](auto function) __attribute__((always_inline)) {
      map(
          in, out, count, [&](Vector x) __attribute__((always_inline)) {
            return L::clamped(function(x), L::all(low), L::all(high));
          });
    };
    switch (curve) {
      case Curve::kExp:
        return each([](Vector x) { return exp(x); });
      case Curve::kTanh:
        return each([](Vector x) { return tanh(x); });
      case Curve::kLogistic:
        return each([](Vector x) { return 1 / (1 + power_of_two(x * -kLog2E)); });
      case Curve::kSwish:
        return each([](Vector x) { return x / (1 + power_of_two(x * -kLog2E)); });
      case Curve::kElu:
        return each([](Vector x) { return elu(x); });
      case Curve::kLog:
        return each([](Vector x) { return log(x); });
      case Curve::kSin:
        return each([](Vector x) { return wave<false>(x); });
      case Curve::kCos:
        return each([](Vector x) { return wave<true>(x); });
      case Curve::kErf:
        return each([](Vector x) { return erf(x); });
      case Curve::kGelu:
        return each([](Vector x) {
          const Vector tail = normal_tail(size(x));
          return x * (x < 0 ? tail : 1 - tail);
        });
      case Curve::kGeluByTanh:
        return each([](Vector x) {
          return x / (1 + power_of_two(x * (-1.5957691F * kLog2E - 0.07135482F * kLog2E * x * x)));
        });
    }
  }

  static void exp_in_place(float* values, int64_t count) {
    map(values, values, count, [](Vector x) { return quick_exp(x); });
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
  static constexpr float kLog2E = 1.44269504F;

  TG_INLINE static float short_sum(const float* in, int64_t count) {
    Vector parts[4] = {};
    int64_t at = 0;
    for (; at + 4 * kLanes <= count; at += 4 * kLanes) {
      TG_UNROLL for (int i = 0; i < 4; ++i) parts[i] += L::load(in + at + i * kLanes);
    }
    for (; at + kLanes <= count; at += kLanes) parts[0] += L::load(in + at);
    if (at < count) parts[1] += L::load_some(in + at, count - at);
    return L::total((parts[0] + parts[1]) + (parts[2] + parts[3]));
  }

  // The tail is padded to a whole vector and goes through the same instructions, so that results do
  // not depend on how the work is divided among threads.
  template <typename Function>
  [[gnu::flatten]] static void map(const float* in, float* out, int64_t count, Function function) {
    for (int64_t at = 0; at < count; at += kLanes) {
      const bool is_whole = at + kLanes <= count;
      const Vector x = function(is_whole ? L::load(in + at) : L::load_some(in + at, count - at));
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

  // Quicker than `exp`, for where it does no harm that results below 2^-126 become 0, and those
  // past 2^127 infinite. The coefficients give the least relative error, which is 1e-7.
  TG_INLINE static Vector power_of_two(Vector x) {
    constexpr float kShifter = 0x1.8p23F + 127;  // It leaves the exponent's field in the low bits.
    x = L::clamped(x, L::all(-127), L::all(128));
    const Vector shifted = x + kShifter;
    const Vector rest = x - (shifted - kShifter);
    return Vector(typename L::Words(shifted) << 23) * polynomial(rest, 1, 0.693146978F, 0.24022242F,
                                                                 0.0555073378F, 0.00967152142F,
                                                                 0.00132647454F);
  }

  TG_INLINE static Vector elu(Vector x) {
    const Vector near_zero =
        x * polynomial(x, 1, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
    const Vector negative = x > -0.4F ? near_zero : power_of_two(x * kLog2E) - 1;
    return x < 0 ? negative : x;
  }

  // x = 2^n * m, with m between the roots of 1/2 and 2, and log(m) = 2 atanh((m - 1) / (m + 1)).
  TG_INLINE static Vector log(Vector x) {
    using Words = typename L::Words;
    constexpr uint32_t kRootOfHalf = 0x3F3504F3;
    const Bits is_tiny = x < 0x1p-126F;
    const auto bits = Words(x * (is_tiny ? L::all(0x1p24F) : L::all(1)));
    const Bits exponent = Bits(bits - kRootOfHalf) >> 23;
    const auto m = Vector(bits - (Words(exponent) << 23));
    const Vector n = __builtin_convertvector(exponent - (is_tiny & 24), Vector);
    const Vector s = (m - 1) / (m + 1);
    const Vector result =
        n * 0.693147181F + s * polynomial(s * s, 2, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
    const Vector of_positive = x < __builtin_inff() ? result : x;
    const Vector of_others = x == 0 ? L::all(-__builtin_inff()) : L::all(__builtin_nanf(""));
    return x > 0 ? of_positive : of_others;
  }

  // x is a multiple of pi, and a half more for the cosine, plus a rest. Pi is taken in parts whose
  // multiples are exact. Larger values first lose their whole turns in float64, and those too large
  // for that are left to the C library.
  template <bool kIsCosine, typename Floats>
  TG_INLINE static Vector wave(Floats x) {
    constexpr float kLargest = 10'000;
    constexpr float kLargestInTurns = 1e8;
    auto result = Floats(small_wave<kIsCosine>(x));
    if (L::total(size(x) > kLargest ? L::all(1) : Vector{}) == 0) [[likely]]
      return result;
    _Pragma("GCC unroll 1") for (int i = 0; i < kLanes; ++i) {
      if (__builtin_fabsf(x[i]) > kLargestInTurns) {
        result[i] = kIsCosine ? __builtin_cosf(x[i]) : __builtin_sinf(x[i]);
      } else if (__builtin_fabsf(x[i]) > kLargest) {
        const auto rest = static_cast<float>(__builtin_remainder(x[i], 6.283185307179586));
        result[i] = Floats(small_wave<kIsCosine>(Floats(L::all(rest))))[0];
      }
    }
    return result;
  }

  template <bool kIsCosine, typename Floats>
  TG_INLINE static Vector small_wave(Floats x) {
    constexpr float kShifter = 0x1.8p23F;
    constexpr float kHalf = kIsCosine ? 0.5F : 0;
    const Vector shifted = x * 0.318309886F + kHalf + kShifter;
    const Vector n = shifted - kShifter - kHalf;
    const Vector r = x - n * 0x1.92p1F - n * 0x1.fb4p-11F - n * 0x1.444p-23F - n * 0x1.68c234p-38F;
    const Vector sine = r * polynomial(r * r, 1, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880,
                                       -1.0F / 39916800);
    using Words = typename L::Words;
    return Floats(Words(sine) ^ Words(shifted) << 31);
  }

  TG_INLINE static Vector tanh(Vector x) {
    const Vector near_zero =
        x * polynomial(x * x, 1, -1.0F / 3, 2.0F / 15, -17.0F / 315, 62.0F / 2835);
    const Vector far = with_sign(1 - 2 / (power_of_two(2 * kLog2E * size(x)) + 1), x);
    return size(x) < 0.3F ? near_zero : far;
  }

  // The share of a normal distribution that lies past x >= 0. The polynomial is fitted to its
  // logarithm, so that x times the result is within 2e-8; past 6 it only has to keep falling.
  TG_INLINE static Vector normal_tail(Vector x) {
    x = x > 11.0F ? L::all(11) : x;
    return power_of_two(polynomial(x, -1, -1.15110604F, -0.45919828F, -0.0525336179F,
                                   0.00712687207F, -0.000191708784F, -0.000161291721F,
                                   3.37373869e-05F, -2.33491467e-06F));
  }

  TG_INLINE static Vector erf(Vector x) {
    constexpr float kSlope = 1.12837917F;
    const Vector near_zero = x * polynomial(x * x, kSlope, -kSlope / 3, kSlope / 10, -kSlope / 42,
                                            kSlope / 216, -kSlope / 1320);
    return size(x) < 0.5F ? near_zero : with_sign(1 - 2 * normal_tail(size(x) * 1.41421356F), x);
  }
};

}  // namespace tegula::kernels
