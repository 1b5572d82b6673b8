#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "embedded/rounding.h"

// Reductions of one window of pixels into a running value per channel: an int32 for int8 and int16,
// and a float for floats.
namespace tegula::kernels {

struct Taps {
  int64_t rows;
  int64_t columns;
  int64_t row_step;
  int64_t column_step;
};

template <typename T>
using Running = std::conditional_t<std::is_integral_v<T>, int32_t, float>;

/// The input pixels of one output of a pool.
template <typename T>
struct PoolWindow {
  const T* corner;
  Taps taps;
  int64_t channels;
  bool is_max;
  bool ties_up;  ///< For an integer average; otherwise ties round away from zero.
  Running<T> low, high;
};

template <typename T, typename Visit>
void for_each_tap(const T* window, Taps taps, Visit visit) {
  for (int64_t row = 0; row < taps.rows; ++row) {
    for (int64_t column = 0; column < taps.columns; ++column) {
      visit(window + row * taps.row_step + column * taps.column_step);
    }
  }
}

template <typename T>
void accumulate_sum(const T* window, const Taps& taps, int64_t channels, Running<T>* sums) {
  for_each_tap(window, taps, [=](const T* __restrict pixel) {
    for (int64_t c = 0; c < channels; ++c) {
      if constexpr (std::is_integral_v<T>) {
        sums[c] = tg_wrapping_add(sums[c], pixel[c]);
      } else {
        sums[c] += pixel[c];
      }
    }
  });
}

template <typename T>
void accumulate_max(const T* window, const Taps& taps, int64_t channels, Running<T>* maxima) {
  for_each_tap(window, taps, [=](const T* __restrict pixel) {
    for (int64_t c = 0; c < channels; ++c) maxima[c] = std::max<Running<T>>(maxima[c], pixel[c]);
  });
}

/// One block of `kBlock` channels, with weights as [tap][kBlock].
void accumulate_products(const int8_t* window, const Taps& taps, const int8_t* weights,
                         int32_t weight_zero_point, int32_t* sums);

/// Divides by `count`, which is 1 for maxima, and clamps.
template <typename T>
void pool_epilogue(const Running<T>* values, int64_t channels, int32_t count, bool ties_up,
                   Running<T> low, Running<T> high, T* __restrict out) {
  const auto each = [&](const auto& divide) {
    for (int64_t c = 0; c < channels; ++c)
      out[c] = std::min(std::max(divide(values[c]), low), high);
  };
  if (count == 1) return each([](Running<T> value) { return value; });
  if constexpr (std::is_integral_v<T>) {
    each([=](int32_t sum) {
      return ties_up ? tg_average_ties_up(sum, count) : tg_average(sum, count);
    });
  } else {
    each([=](float sum) { return sum / static_cast<float>(count); });
  }
}

}  // namespace tegula::kernels
