// Plain loops, shaped so that a compiler can vectorise them for any processor.
#include <algorithm>
#include <array>

#include "embedded/rounding.h"
#include "kernels/float_kernels.h"
#include "kernels/kernels.h"

namespace tegula::kernels {
namespace {

int8_t requantized(int32_t sum, const Requantizer& requantizer, int64_t channel) {
  const Rescale& block = requantizer.blocks[channel / kBlock];
  const int64_t lane = channel % kBlock;
  const OutputRange range = requantizer.range;
  return static_cast<int8_t>(tg_requantize(tg_wrapping_add(sum, block.bias[lane]),
                                           block.fraction[lane], block.exponent[lane],
                                           range.zero_point, range.low, range.high));
}

template <typename Visit>
void for_each_window(const Windows& windows, Visit visit) {
  for (int64_t row = 0; row < windows.rows; ++row) {
    for (int64_t column = 0; column < windows.columns; ++column) {
      visit(row * windows.columns + column,
            windows.input + row * windows.row_step + column * windows.column_step);
    }
  }
}

std::array<int32_t, kBlock> block_sums(const Gemm& gemm, const int16_t* window, int64_t block) {
  std::array<int32_t, kBlock> sums{};
  const int8_t* weights = gemm.weights + block * gemm.block_step;
  for (int64_t pair = 0; pair < gemm.pairs; ++pair, weights += 2 * kBlock) {
    const int16_t* values = window + gemm.offsets[pair];
    for (int64_t lane = 0; lane < kBlock; ++lane) {
      const auto first = static_cast<int16_t>(weights[2 * lane] - gemm.weight_zero_point);
      const auto second = static_cast<int16_t>(weights[2 * lane + 1] - gemm.weight_zero_point);
      sums[lane] = tg_wrapping_add(sums[lane], values[0] * first + values[1] * second);
    }
  }
  return sums;
}

void widen(const int8_t* from, int16_t* to, int64_t count) { std::copy_n(from, count, to); }

void gemm(const Gemm& gemm, const Requantizer& requantizer, int8_t* out, int64_t pixel_step) {
  for_each_window(gemm.windows, [&](int64_t pixel, const int16_t* window) {
    for (int64_t first = 0; first < gemm.channels; first += kBlock) {
      const auto sums = block_sums(gemm, window, first / kBlock);
      for (int64_t channel = first; channel < std::min(first + kBlock, gemm.channels); ++channel) {
        out[pixel * pixel_step + channel] =
            requantized(sums[channel - first], requantizer, channel);
      }
    }
  });
}

void gemm_accumulate(const Gemm& gemm, int32_t* sums, int64_t pixel_step) {
  for_each_window(gemm.windows, [&](int64_t pixel, const int16_t* window) {
    for (int64_t first = 0; first < gemm.channels; first += kBlock) {
      int32_t* to = sums + pixel * pixel_step + first;
      const auto more = block_sums(gemm, window, first / kBlock);
      std::transform(more.begin(), more.end(), to, to, tg_wrapping_add);
    }
  });
}

void depthwise(const Depthwise& op, const Requantizer& requantizer, int8_t* out,
               int64_t pixel_step) {
  for_each_window(op.windows, [&](int64_t pixel, const int16_t* window) {
    for (int64_t first = 0; first < op.channels; first += kDepthwiseBlock) {
      int32_t sums[kDepthwiseBlock] = {};
      const int16_t* weights = op.weights + first * op.pairs * 2;
      for (int64_t pair = 0; pair < op.pairs; ++pair, weights += 2 * kDepthwiseBlock) {
        const int16_t* a = window + first + op.offsets[2 * pair];
        const int16_t* b = window + first + op.offsets[2 * pair + 1];
        for (int64_t i = 0; i < kDepthwiseBlock; ++i) {
          const int16_t* both = weights + 2 * kDepthwiseLane[i];
          sums[i] = tg_wrapping_add(sums[i], a[i] * both[0] + b[i] * both[1]);
        }
      }
      for (int64_t i = 0; i < std::min(kDepthwiseBlock, op.channels - first); ++i) {
        out[pixel * pixel_step + first + i] =
            requantized(sums[i], requantizer, first + kDepthwiseLane[i]);
      }
    }
  });
}

void requantize(const int32_t* sums, int64_t pixels, int64_t channels,
                const Requantizer& requantizer, int8_t* out, int64_t pixel_step) {
  const int64_t padded = (channels + kBlock - 1) / kBlock * kBlock;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      out[pixel * pixel_step + channel] =
          requantized(sums[pixel * padded + channel], requantizer, channel);
    }
  }
}

void binary(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  const tg_binary own = op;  // A store through `out` could otherwise change it.
  for (int64_t i = 0; i < count; ++i) {
    out[i] = static_cast<int8_t>(tg_binary_apply(&own, own.kind, a[i], b[i]));
  }
}

}  // namespace

const KernelSet& portable_kernels() {
  static constexpr KernelSet kSet = {
      widen,      gemm,   gemm_accumulate,       depthwise,
      requantize, binary, FloatKernels<4>::gemm, FloatKernels<4>::depthwise};
  return kSet;
}

}  // namespace tegula::kernels
