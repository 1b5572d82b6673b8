#pragma once

#include <cstring>

#include "kernels/kernels.h"

namespace tegula::kernels {

/// Written once in the compiler's vector types. Each instruction set instantiates its own width,
/// and uses no other template, so that the linker cannot mix them up.
template <int kLanes>
class FloatKernels {
 public:
  static void gemm(const FloatConvolution& op, float* out, int64_t pixel_step) {
    all_blocks<false>(op, out, pixel_step);
  }
  static void depthwise(const FloatConvolution& op, float* out, int64_t pixel_step) {
    all_blocks<true>(op, out, pixel_step);
  }

 private:
  // An alias would lose the attribute in a template.
  typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));

  static constexpr int kVectors = kFloatBlock / kLanes;
  // Twelve sums leave four of sixteen registers for weights and values.
  static constexpr int kTilePixels = 12 / kVectors;

  struct Cursor {
    const float* row;
    int64_t column;
  };

  [[gnu::always_inline]] static Vector load(const float* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }

  template <bool kIsDepthwise, int kPixels>
  static void tile(const FloatConvolution& op, Cursor& cursor, int64_t first, float* out,
                   int64_t pixel_step) {
    const float* windows[kPixels];
    Vector sums[kPixels][kVectors];
#pragma GCC unroll 8
    for (int p = 0; p < kPixels; ++p) {
      if (cursor.column == op.windows.columns) cursor = {cursor.row + op.windows.row_step, 0};
      windows[p] = cursor.row + cursor.column++ * op.windows.column_step;
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) sums[p][v] = load(op.bias + first + v * kLanes);
    }
    const int64_t run = kIsDepthwise ? 1 : op.run;
    const float* weights = op.weights + first * op.runs * run;
    for (int64_t r = 0; r < op.runs; ++r) {
      int64_t at = op.offsets[r] + (kIsDepthwise ? first : 0);
      const int64_t end = at + run;
      do {
#pragma GCC unroll 8
        for (int p = 0; p < kPixels; ++p) {
#pragma GCC unroll 4
          for (int v = 0; v < kVectors; ++v) {
            const Vector weight = load(weights + v * kLanes);
            sums[p][v] += kIsDepthwise ? weight * load(windows[p] + at + v * kLanes)
                                       : weight * windows[p][at];
          }
        }
        weights += kFloatBlock;
      } while (++at != end);
    }
    const Vector low = op.low - Vector{};
    const Vector high = op.high - Vector{};
    const int64_t count = op.channels - first;
#pragma GCC unroll 8
    for (int p = 0; p < kPixels; ++p) {
      float last_block[kFloatBlock];
      float* const to = count >= kFloatBlock ? out + p * pixel_step : last_block;
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        const Vector raised = sums[p][v] < low ? low : sums[p][v];
        const Vector clamped = raised > high ? high : raised;
        std::memcpy(to + v * kLanes, &clamped, sizeof clamped);
      }
      if (count < kFloatBlock) std::memcpy(out + p * pixel_step, last_block, count * sizeof(float));
    }
  }

  template <bool kIsDepthwise, int kPixels>
  static void all_pixels(const FloatConvolution& op, Cursor cursor, int64_t pixels, int64_t first,
                         float* out, int64_t pixel_step) {
    for (; pixels >= kPixels; pixels -= kPixels, out += kPixels * pixel_step) {
      tile<kIsDepthwise, kPixels>(op, cursor, first, out, pixel_step);
    }
    if constexpr (kPixels > 1) {
      all_pixels<kIsDepthwise, kPixels / 2>(op, cursor, pixels, first, out, pixel_step);
    }
  }

  // A block of weights stays in cache while every pixel passes it.
  template <bool kIsDepthwise>
  static void all_blocks(const FloatConvolution& op, float* out, int64_t pixel_step) {
    for (int64_t first = 0; first < op.channels; first += kFloatBlock) {
      all_pixels<kIsDepthwise, kTilePixels>(op, {op.windows.input, 0},
                                            op.windows.rows * op.windows.columns, first,
                                            out + first, pixel_step);
    }
  }
};

}  // namespace tegula::kernels
