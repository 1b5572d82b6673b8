// The oracle is the C library, in double.
#include "embedded/kernels/real_functions.h"

#include <bit>
#include <cmath>
#include <vector>

#include <gtest/gtest.h>

namespace tegula::testing {
namespace {

// Every size of float, each sign, and the values that are not numbers.
std::vector<double> samples(uint32_t step) {
  std::vector<double> values = {0, 1, -1, 2, -3, 0.5, INFINITY, -INFINITY, NAN};
  for (uint32_t bits = 1; bits < 0x7F800000; bits += step) {
    values.insert(values.end(), {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)});
  }
  return values;
}

bool is_same_or_next_float(double actual, double expected) {
  const auto a = static_cast<float>(actual);
  const auto b = static_cast<float>(expected);
  return std::isnan(b) ? std::isnan(a) : a == b || std::nextafter(b, a) == a;
}

TEST(RealFunctions, AreWithinOneFloatOfTheCLibrary) {
  using Function = double (*)(double);
  const struct {
    const char* name;
    Function actual, expected;
    double limit = INFINITY;
  } cases[] = {{"floor", tg_floor, std::floor},
               {"exp", tg_exp, std::exp},
               {"expm1", tg_exp_less_one, std::expm1},
               {"log", tg_log, std::log},
               {"sqrt", tg_sqrt, std::sqrt},
               {"tanh", tg_tanh, std::tanh},
               {"atan", tg_atan, std::atan},
               {"erf", tg_erf, std::erf},
               {"erfc", tg_erfc, std::erfc},
               {"sin", [](double x) { return tg_wave(x, 1); }, std::sin, 1e5},
               {"cos", [](double x) { return tg_wave(x, 0); }, std::cos, 1e5}};
  for (const auto& each : cases) {
    for (const double x : samples(100'003)) {
      if (std::abs(x) > each.limit) continue;
      ASSERT_TRUE(is_same_or_next_float(each.actual(x), each.expected(x)))
          << each.name << " of " << x << " is " << each.actual(x);
    }
  }
}

TEST(RealFunctions, PowerAndRemainderAreToo) {
  const std::vector<double> values = samples(9'000'011);
  for (const double a : values) {
    for (const double b : values) {
      ASSERT_TRUE(is_same_or_next_float(tg_power(a, b), std::pow(a, b))) << a << " ^ " << b;
      ASSERT_TRUE(is_same_or_next_float(tg_remainder(a, b), std::fmod(a, b))) << a << " % " << b;
    }
  }
}

}  // namespace
}  // namespace tegula::testing
