#include "import/tflite/ops/fixed_point.h"

#include <algorithm>
#include <array>

#include "embedded/rounding.h"
#include "kernels/sigmoid_table.h"

namespace tegula::tflite {
namespace {

// Worked out once, and not for each of a table's 65,536 entries.
template <int Count, typename Function>
std::array<int32_t, Count> listed(const Function& function) {
  std::array<int32_t, Count> values{};
  for (int i = 0; i < Count; ++i) values[i] = static_cast<int32_t>(function(i));
  return values;
}

// Signed fixed-point words of one width. Constants are given in 32 bits and rounded to it.
class Words {
 public:
  explicit Words(int bits) : bits_(bits), most_((int64_t{1} << (bits - 1)) - 1) {}

  int64_t one() const { return most_; }
  int64_t wrap(int64_t x) const {
    return bits_ == 16 ? static_cast<int16_t>(x) : static_cast<int32_t>(x);
  }
  int64_t saturate(int64_t x) const { return std::clamp(x, -most_ - 1, most_); }

  // exp(x) for x <= 0.
  int64_t exp(int64_t x, int integer_bits) const {
    const int fraction_bits = bits_ - 1 - integer_bits;
    if (x == 0) return one();
    if (integer_bits > 5 && x < -(int64_t{32} << fraction_bits)) return 0;
    const int64_t quarter = int64_t{1} << (fraction_bits - 2);
    const int64_t within = (x & (quarter - 1)) - quarter;
    const int64_t d = saturate(within * (1 << integer_bits)) + (int64_t{1} << (bits_ - 4));
    const int64_t d2 = times(d, d);
    const int64_t tail =
        halved(times(halved(times(d2, d2), 2) + times(d2, d), narrow(715827883)) + d2, 1);
    const int64_t centre = narrow(1895147668);  // exp(-1/8)
    int64_t result = saturate(centre + times(centre, d + tail));
    for (int power = -2; power < std::min(integer_bits, 5); ++power) {
      if (((within - x) >> (fraction_bits + power) & 1) != 0) result = times(result, factor(power));
    }
    return result;
  }

  // exp(-x) for each x below the count. Most are one more factor away from an earlier one.
  std::vector<int32_t> all_exps(int64_t count, int integer_bits) const {
    const int fraction_bits = bits_ - 1 - integer_bits;
    std::vector<int32_t> exps(count);
    int64_t x = 0;
    for (; x < count && x <= int64_t{1} << (fraction_bits - 2); ++x)
      exps[x] = static_cast<int32_t>(exp(-x, integer_bits));
    for (int power = -2; power < 5; ++power) {
      const int64_t step = int64_t{1} << (fraction_bits + power);
      const int64_t own = factor(power);
      for (; x < count && x <= 2 * step; ++x)
        exps[x] = static_cast<int32_t>(times(exps[x - step], own));
    }
    return exps;
  }

  // The result for an input of 0 or more, from `exp` of its negative or of twice that.
  int64_t sigmoid(Sigmoid function, int64_t power) const {
    const int64_t inverse = twice_inverse(power);
    return saturate(function == Sigmoid::kTanh ? 4 * (inverse - unit()) : 2 * inverse);
  }
  int64_t mirrored(Sigmoid function, int64_t upper) const {
    return function == Sigmoid::kTanh ? wrap(-upper) : one() - upper;
  }
  int64_t at_zero(Sigmoid function) const { return function == Sigmoid::kTanh ? 0 : 2 * unit(); }

 private:
  // exp(-2^power)
  int64_t factor(int power) const {
    static const auto factors = listed<7>([](int i) {
      return static_cast<int32_t>(std::llround(std::ldexp(std::exp(-std::ldexp(1, i - 2)), 31)));
    });
    return narrow(factors[power + 2]);
  }

  // 2 / (1 + x) with two integer bits, for x from 0 to 1.
  int64_t twice_inverse(int64_t x) const {
    const int64_t half = (x + one() + 1) / 2;
    int64_t y = narrow(1515870810) + times(half, narrow(-1010580540));  // 48/17 - 32/17 * half
    for (int step = 0; step < 3; ++step) y += saturate(4 * times(y, unit() - times(half, y)));
    return y;
  }
  int64_t unit() const { return int64_t{1} << (bits_ - 3); }

  int64_t times(int64_t a, int64_t b) const {
    return saturate((a * b + (int64_t{1} << (bits_ - 2))) >> (bits_ - 1));
  }
  int64_t narrow(int32_t constant) const { return tg_divide_by_power_of_two(constant, 32 - bits_); }
  static int64_t halved(int64_t x, int times) {
    return tg_divide_by_power_of_two(static_cast<int32_t>(x), times);
  }

  int bits_;
  int64_t most_;
};

}  // namespace

int32_t sigmoid_by_series(Sigmoid function, int32_t input, int integer_bits, int word_bits) {
  const Words words(word_bits);
  if (input == 0) return static_cast<int32_t>(words.at_zero(function));
  const int bits = integer_bits + (function == Sigmoid::kTanh ? 1 : 0);
  const int64_t upper = words.sigmoid(function, words.exp(-std::abs(int64_t{input}), bits));
  return static_cast<int32_t>(input > 0 ? upper : words.mirrored(function, upper));
}

std::vector<int16_t> int16_sigmoids_by_series(Sigmoid function, int integer_bits) {
  constexpr int64_t kHalf = -INT16_MIN;
  const Words words(16);
  const std::vector<int32_t> exps =
      words.all_exps(kHalf + 1, integer_bits + (function == Sigmoid::kTanh ? 1 : 0));
  std::vector<int16_t> table(2 * kHalf);
  table[0] = static_cast<int16_t>(words.at_zero(function));
  int64_t upper = 0;
  for (int64_t x = 1; x <= kHalf; ++x) {
    if (x == 1 || exps[x] != exps[x - 1]) upper = words.sigmoid(function, exps[x]);
    if (x < kHalf) table[x] = static_cast<int16_t>(upper);
    table[2 * kHalf - x] = static_cast<int16_t>(words.mirrored(function, upper));
  }
  return table;
}

int32_t sigmoid_by_table(Sigmoid function, int32_t input, int32_t factor, int shift) {
  const int64_t x = (int64_t{input} * factor + (int64_t{1} << shift >> 1)) >> shift;
  return kernels::interpolated_sigmoid(function == Sigmoid::kTanh, x);
}

}  // namespace tegula::tflite
