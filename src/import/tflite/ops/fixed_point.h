#pragma once

#include "graph/primitives.h"

// The fixed-point forms of the logistic function and tanh. They only fill tables.
namespace tegula::tflite {

enum class Sigmoid : uint8_t { kLogistic, kTanh };

/// Uses a series for exp and Newton-Raphson division, in words of 16 or 32 bits. The input has
/// `integer_bits` integer bits, and the result none.
int32_t sigmoid_by_series(Sigmoid function, int32_t input, int integer_bits, int word_bits);
/// The same for every int16 in the order of its bits, and much faster than one by one.
std::vector<int16_t> int16_sigmoids_by_series(Sigmoid function, int integer_bits);

/// Interpolates a table, and gives Q0.15. The input times `factor`, shifted right by `shift`, is in
/// steps of 1/12288.
int32_t sigmoid_by_table(Sigmoid function, int32_t input, int32_t factor, int shift);

/// The 513 points of a function between which int16 inputs interpolate. Each is moved so as to
/// halve the error in the middle of its segment. Both sides are given as a scale and a zero point.
template <typename Real, typename Function>
std::vector<int16_t> curve_of(const Function& function, Real input_scale, int32_t input_zero,
                              Real output_scale) {
  constexpr int kSegments = 512;
  const Real first = input_scale * static_cast<Real>(INT16_MIN - input_zero);
  const Real last = input_scale * static_cast<Real>(INT16_MAX - input_zero);
  const Real step = (last - first) / kSegments;
  const Real gain = 65536 / (output_scale * INT16_MAX - output_scale * INT16_MIN);
  const auto steps = [&](Real x) -> Real { return function(x) * gain; };
  const auto saturated = [](Real y) {
    return static_cast<int16_t>(std::fmin(std::fmax(y, INT16_MIN), INT16_MAX));
  };
  std::vector<int16_t> points;
  for (int i = 0; i < kSegments; ++i) {
    const Real x = first + static_cast<Real>(i) * step;
    const Real point = std::round(steps(x));
    const Real chord = std::round((steps(first + static_cast<Real>(i + 1) * step) + point) / 2);
    const Real bias = std::round((chord - std::round(steps(x + step / 2))) / 2);
    // If the function overflows, so does the bias, and subtracting it would send the point to the
    // opposite limit.
    points.push_back(saturated(std::isfinite(bias) ? point - bias : point));
  }
  points.push_back(saturated(std::round(steps(last))));
  return points;
}

}  // namespace tegula::tflite
