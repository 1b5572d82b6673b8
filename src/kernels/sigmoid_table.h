#pragma once

#include <array>
#include <cmath>
#include <cstdint>

namespace tegula::kernels {

/// The logistic function or tanh in Q0.15, of an input in steps of 1/12288, between the points of a
/// table. TensorFlow Lite's int16 kernels and the Ethos-U both compute this.
inline int32_t interpolated_sigmoid(bool is_tanh, int64_t x) {
  // The logistic function at i/24 in Q0.16, adjusted to halve the error of interpolating to the
  // next point.
  static const auto points = [] {
    std::array<int32_t, 256> all{};
    for (int i = 0; i < 256; ++i) {
      const auto at = [&](double offset) { return 65536 / (1 + std::exp(-(i + offset) / 24)); };
      all[i] =
          i == 255
              ? 65535
              : static_cast<int32_t>(std::llround(at(0) + (at(0.5) - (at(0) + at(1)) / 2) / 2));
    }
    return all;
  }();
  const int bits = is_tanh ? 8 : 9;  // tanh(x) is 2 * logistic(2 * x) - 1.
  const int64_t index = std::abs(x) >> bits;
  int64_t y = is_tanh ? 0xFFFF << 8 : 0x7FFF << 10;
  if (index < 255) {
    const int64_t base = points[index];
    y = (base << bits) + (std::abs(x) & ((1 << bits) - 1)) * (points[index + 1] - base);
  }
  if (is_tanh)
    return static_cast<int32_t>((x >= 0 ? y - (1 << 23) + 128 : (1 << 23) - y + 127) >> 8);
  return static_cast<int32_t>((x >= 0 ? y + 512 : (1 << 25) - y + 511) >> 10);
}

}  // namespace tegula::kernels
