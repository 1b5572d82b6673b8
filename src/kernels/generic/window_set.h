#pragma once

#include "kernels/generic/lanes.h"
#include "kernels/kernels.h"

namespace tegula::kernels {

/// Must be compiled without fused multiply-adds, which would change the results.
template <int kLanes>
class WindowSet {
  using L = Lanes<kLanes>;

  // `kWidth` channels at a time, the last ones overlapping those before.
  template <int kWidth, typename T>
  TG_INLINE static void maxima(const PoolWindow<T>& window, T* out) {
    if constexpr (kWidth > 1) {
      if (window.channels < kWidth) return maxima<kWidth / 2>(window, out);
    }
    typedef T Values __attribute__((vector_size(kWidth * sizeof(T))));
    const Values low = static_cast<T>(window.low) - Values{};
    const Values high = static_cast<T>(window.high) - Values{};
    const Taps taps = window.taps;
    const int64_t channels = window.channels;
    for (int64_t next = 0; next < channels; next += kWidth) {
      const int64_t first = next + kWidth <= channels ? next : channels - kWidth;
      Values top = low;
      for (int64_t y = 0; y < taps.rows; ++y) {
        const T* pixel = window.corner + first + y * taps.row_step;
        for (int64_t x = 0; x < taps.columns; ++x, pixel += taps.column_step) {
          Values values;
          __builtin_memcpy(&values, pixel, sizeof values);
          top = top < values ? values : top;
        }
      }
      top = high < top ? high : top;
      __builtin_memcpy(out + first, &top, sizeof top);
    }
  }

  // Arrays of sums would stay in memory.
  template <int kVectors>
  TG_INLINE static void float_averages(const PoolWindow<float>& window, float* out) {
    constexpr int64_t kWidth = int64_t{kVectors} * kLanes;
    if (window.channels < kWidth) {
      if constexpr (kVectors > 1) return float_averages<kVectors / 2>(window, out);
      return averages<4>(window, out);
    }
    const Taps taps = window.taps;
    const auto count = static_cast<float>(taps.rows * taps.columns);
    for (int64_t next = 0; next < window.channels; next += kWidth) {
      const int64_t first = next + kWidth <= window.channels ? next : window.channels - kWidth;
      typename L::Vector sums[kVectors] = {};
      for (int64_t y = 0; y < taps.rows; ++y) {
        const float* pixel = window.corner + first + y * taps.row_step;
        for (int64_t x = 0; x < taps.columns; ++x, pixel += taps.column_step) {
          _Pragma("GCC unroll 4") for (int64_t v = 0; v < kVectors; ++v) sums[v] +=
              L::load(pixel + v * kLanes);
        }
      }
      _Pragma("GCC unroll 4") for (int64_t v = 0; v < kVectors; ++v) {
        L::store(out + first + v * kLanes,
                 L::clamped(sums[v] / count, L::all(window.low), L::all(window.high)));
      }
    }
  }

  template <int kWidth, typename T>
  static void averages(const PoolWindow<T>& window, T* __restrict out) {
    if constexpr (kWidth > 1) {
      if (window.channels < kWidth)
        return averages < kWidth == 32 ? 16 : kWidth / 4 > (window, out);
    }
    using Sum = Running<T>;
    constexpr bool kIsFloat = std::is_floating_point_v<T>;
    const Taps taps = window.taps;
    const int64_t count = taps.rows * taps.columns;
    const Sum low = window.low;
    const Sum high = window.high;
    // For integers this small, a truncated division of doubles equals the integer division.
    const auto divisor = static_cast<double>(count);
    const auto half = static_cast<double>(count >> 1);
    const int32_t offset = window.ties_up ? 128 : 0;
    const double above = half + offset * divisor;
    const double below = window.ties_up ? above : -half;
    for (int64_t next = 0; next < window.channels; next += kWidth) {
      const int64_t first = next + kWidth <= window.channels ? next : window.channels - kWidth;
      std::conditional_t<kIsFloat, float, uint32_t> sums[kWidth] = {};
      for (int64_t y = 0; y < taps.rows; ++y) {
        const T* pixel = window.corner + first + y * taps.row_step;
        for (int64_t x = 0; x < taps.columns; ++x, pixel += taps.column_step) {
          _Pragma("GCC unroll 1") for (int c = 0; c < kWidth; ++c) sums[c] += Sum{pixel[c]};
        }
      }
      _Pragma("GCC unroll 1") for (int c = 0; c < kWidth; ++c) {
        auto value = static_cast<Sum>(sums[c]);
        if constexpr (kIsFloat) {
          value /= static_cast<float>(count);
        } else {
          value = static_cast<int32_t>((value + (value > 0 ? above : below)) / divisor) - offset;
        }
        value = value < low ? low : value;
        out[first + c] = static_cast<T>(high < value ? high : value);
      }
    }
  }

  template <typename T>
  static void pool(const PoolWindow<T>& window, T* out) {
    if (window.is_max) return maxima<kLanes * sizeof(float) / sizeof(T)>(window, out);
    if constexpr (std::is_floating_point_v<T>) {
      float_averages<4>(window, out);
    } else {
      averages<32>(window, out);
    }
  }

  // Adds the four terms in TFLite's order.
  static void blend(const float* top, const float* bottom, const Blend* columns, int64_t count,
                    int64_t channels, float* out) {
    for (int64_t i = 0; i < count; ++i, out += channels) {
      const auto [first, second, weight] = columns[i];
      const float rest = 1 - weight;
      for (int64_t c = 0; c < channels; c += kLanes) {
        L::store(out + c, L::load(top + first + c) * rest + L::load(bottom + first + c) * rest +
                              L::load(top + second + c) * weight +
                              L::load(bottom + second + c) * weight);
      }
    }
  }

  static void narrow_unsigned(const float* from, int8_t* __restrict to, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      const float raised = from[i] + 0.5F;  // In float32, as TFLite rounds it.
      to[i] = static_cast<int8_t>(static_cast<int32_t>(raised) - 128);
    }
  }

 public:
  static constexpr WindowKernels kKernels = {pool<int8_t>, pool<int16_t>, pool<float>, blend,
                                             narrow_unsigned};
};

}  // namespace tegula::kernels
