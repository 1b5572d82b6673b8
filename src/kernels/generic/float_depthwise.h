#pragma once

#include "kernels/generic/multiply_add.h"
#include "kernels/products.h"

namespace tegula::kernels {

/// Float depthwise convolution with small windows, read straight from the input instead of a strip.
/// A tile of outputs loads each input once. Every tile adds its products in the same order, so
/// results do not depend on the thread count.
template <int kLanes>
class FloatDepthwise {
 public:
  static void run(const DirectDepthwise<float>& op, const FloatEpilogue& epilogue, float* out) {
    if (op.size == 7) return tiles<7, 1>(op, epilogue, out);
    if (op.size == 3) return (op.stride == 1 ? tiles<3, 1> : tiles<3, 2>)(op, epilogue, out);
    (op.stride == 1 ? tiles<5, 1> : tiles<5, 2>)(op, epilogue, out);
  }

 private:
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;

  static constexpr int kRows = 2;
  static constexpr int kColumns = 4;

  template <int kSize, int kStride>
  static void tiles(const DirectDepthwise<float>& op, const FloatEpilogue& epilogue, float* out) {
    constexpr int kHeight = (kRows - 1) * kStride + kSize;
    constexpr int kWidth = (kColumns - 1) * kStride + kSize;
    const int64_t step = op.pixel_step;
    for (int64_t row = 0; row < op.rows; row += kRows) {
      const int64_t top = op.top + row * kStride;
      const float* in_rows[kHeight];
      TG_UNROLL for (int y = 0; y < kHeight; ++y) {
        const bool is_present = top + y >= 0 && top + y < op.height;
        in_rows[y] = is_present ? op.input + (top + y) * op.width * step : epilogue.zeros;
      }
      for (int64_t column = 0; column < op.columns; column += kColumns) {
        const int64_t left = op.left + column * kStride;
        const int64_t columns = op.columns - column;
        const int64_t rows = op.rows - row;
        float* const to = out + (row * op.columns + column) * step;
        if (left >= 0 && left + kWidth <= op.width && columns >= kColumns) {
          tile<kSize, kStride, false>(op, epilogue, in_rows, left, rows, columns, to);
        } else {
          tile<kSize, kStride, true>(op, epilogue, in_rows, left, rows, columns, to);
        }
      }
    }
  }

  template <int kSize, int kStride, bool kIsAtSide, int kHeight>
  TG_INLINE static void tile(const DirectDepthwise<float>& op, const FloatEpilogue& epilogue,
                             const float* const (&in_rows)[kHeight], int64_t left, int64_t rows,
                             int64_t columns, float* out) {
    constexpr int kWidth = (kColumns - 1) * kStride + kSize;
    const int64_t step = op.pixel_step;
    const auto width = static_cast<uint64_t>(op.width);
    for (int64_t first = 0; first < step; first += kLanes) {
      // The last vector may overlap the one before.
      const int64_t channel = first + kLanes <= step ? first : step - kLanes;
      Vector sums[kRows][kColumns];
      TG_UNROLL for (int i = 0; i < kRows * kColumns; ++i) {
        sums[i / kColumns][i % kColumns] = L::load(epilogue.bias + channel);
      }
      const float* weights = op.weights + channel;
      Vector taps[kSize][kSize];
      TG_UNROLL for (int y = 0; y < kHeight; ++y) {
        if (y < kSize) {
          TG_UNROLL for (int x = 0; x < kSize; ++x, weights += step) taps[y][x] = L::load(weights);
        }
        int64_t at = left * step + channel;
        TG_UNROLL for (int x = 0; x < kWidth; ++x, at += step) {
          asm("" : "+r"(at));  // Or GCC keeps every address on the stack.
          const bool is_present = !kIsAtSide || static_cast<uint64_t>(left + x) < width;
          const Vector value = L::load(is_present ? in_rows[y] + at : epilogue.zeros);
          TG_UNROLL for (int i = 0; i < kRows * kColumns; ++i) {
            const int tap_y = y - i / kColumns * kStride;
            const int tap_x = x - i % kColumns * kStride;
            if (tap_y < 0 || tap_y >= kSize || tap_x < 0 || tap_x >= kSize) continue;
            multiply_add(sums[i / kColumns][i % kColumns], value, taps[tap_y][tap_x]);
          }
        }
      }
      const Vector low = L::all(epilogue.low);
      const Vector high = L::all(epilogue.high);
      TG_UNROLL for (int y = 0; y < kRows; ++y) {
        if (y >= rows) break;
        TG_UNROLL for (int x = 0; x < kColumns; ++x) {
          if (kIsAtSide && x >= columns) break;
          L::store(out + (y * op.columns + x) * step + channel, L::clamped(sums[y][x], low, high));
        }
      }
    }
  }
};

}  // namespace tegula::kernels
