#include "import/tflite/scaling.h"

#include <algorithm>

#include "import/tflite/ops/fixed_point.h"
#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

template <typename Real>
std::array<std::vector<int16_t>, 2> softmax_curves_in() {
  constexpr Real kRange = 65535;
  return {curve_of<Real>([](Real x) { return std::exp(x); }, 10 / kRange, INT16_MAX, 2 / kRange),
          curve_of<Real>([](Real x) { return 1 / (1 + x); }, 1 / kRange, INT16_MIN, 2 / kRange)};
}

}  // namespace

Binary::Scaling aligned_scaling(float a, float b, float output, int headroom_bits, int power) {
  const double shared = 2 * std::max(a, b);
  const double product = power == 1 ? shared : shared * shared;
  return {headroom_bits,
          {multiplier_for(a / shared), multiplier_for(b / shared),
           multiplier_for(product / std::ldexp(output, power * headroom_bits))}};
}

Multiplier mean_multiplier(float input, float output, int64_t count) {
  const Multiplier whole = multiplier_for(static_cast<double>(input) / output);
  const int bits = std::min(std::ilogb(static_cast<double>(count)), 31 + whole.exponent);
  return {static_cast<int32_t>((int64_t{whole.fraction} << bits) / count), whole.exponent - bits};
}

Multiplier softmax_multiplier(float input, double beta) {
  return multiplier_for(std::min<double>(std::ldexp(beta * input, 26), INT32_MAX));
}

std::array<std::vector<int16_t>, 2> int16_softmax_curves(Numerics numerics) {
  return numerics == Numerics::kTflm ? softmax_curves_in<float>() : softmax_curves_in<double>();
}

}  // namespace tegula::tflite
