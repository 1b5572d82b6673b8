#pragma once

#include "backends/cpu/convolution/strip_kernel.h"
#include "backends/kernel_constants.h"
#include "kernels/vectorised.h"

// From an integer convolution's sums to its outputs.
namespace tegula::cpu {

/// Whether the kernels' 32-bit sums of so many products of bytes give this rounding's result.
bool kernels_round(Rounding rounding, std::span<const Multiplier> multipliers, int64_t depth,
                   double largest_bias);

/// For a layer that finishes in its kernel. Each of `groups` starts a new block.
kernels::Requantizer pack_requantizer(const ConvolutionSite& layer, int64_t groups,
                                      kernels::Unsigned side, WeightStore& store);

/// For any other: sums in 64 bits, and any rounding.
class WideEpilogue {
 public:
  WideEpilogue(const ConvolutionSite& layer, WeightStore& store);

  /// `op` computes the output channels from `first_channel` on. The steps of `out` count bytes.
  /// `input_step` leads from the inputs of one channel to those of the next.
  template <typename Op>
  void run(void (*accumulate)(const Op&, kernels::Pixels<int32_t>), const Op& op,
           int64_t input_step, int64_t first_channel, kernels::Pixels<uint8_t> out) const {
    const auto& all = op.windows;
    for (int64_t row = 0; row < all.rows; ++row) {
      for (int64_t column = 0; column < all.columns; column += kPixels) {
        for (int64_t channel = 0; channel < op.channels; channel += kChannels) {
          Op part = op;
          part.windows.input +=
              row * all.row_step + column * all.column_step + channel * input_step;
          part.windows.rows = 1;
          part.windows.columns = std::min(kPixels, all.columns - column);
          part.weights += channel / kernels::kBlock * op.block_step;
          part.channels = std::min(kChannels, op.channels - channel);
          store(sums_of(accumulate, part), part.windows.columns,
                {first_channel + channel, first_channel + channel + part.channels},
                out.start + row * out.row_step + column * out.column_step, out.column_step);
        }
      }
    }
  }

 private:
  static constexpr int64_t kPixels = 12;
  static constexpr int64_t kChannels = kernels::kWideSums;
  using Sums = std::array<int64_t, kPixels * kChannels>;

  template <typename Op>
  Sums sums_of(void (*accumulate)(const Op&, kernels::Pixels<int32_t>), Op op) const {
    // Two products of an int16 and a weight are below 2^24, so this many steps fit an int32.
    constexpr int64_t kStepsAtOnce = 127;
    const int64_t count = op.windows.columns * kChannels;
    const int64_t weights_per_step = op.block_step / op.steps;
    Sums totals;
    std::fill_n(totals.begin(), op.steps > kStepsAtOnce ? count : 0, 0);
    for (int64_t left = op.steps, all = left; left > 0; left -= op.steps) {
      op.steps = std::min(left, kStepsAtOnce);
      std::array<int32_t, kPixels * kChannels> sums;
      std::fill_n(sums.begin(), count, 0);
      accumulate(op, {sums.data(), 0, kChannels});
      take_in_(sums.data(), totals.data(), count, op.steps == all);
      op.offsets += op.steps;
      op.weights += op.steps * weights_per_step;
    }
    return totals;
  }

  void store(const Sums& sums, int64_t pixels, Interval channels, uint8_t* out,
             int64_t pixel_bytes) const;

  struct TakeIn {
    void operator()(const int32_t* sums, int64_t* __restrict totals, int64_t count,
                    bool are_whole) const {
      for (int64_t i = 0; i < count; ++i) totals[i] = are_whole ? sums[i] : totals[i] + sums[i];
    }
  };

  kernels::Vectorised<TakeIn> take_in_{TakeIn()};
  const Convolution& op_;
  const Tensor& output_;
  IntegerRange range_;
  const kernels::ValueKernels& set_;
  bool gives_sums_;
  std::span<const int64_t> bias_;
  std::span<const kernels::WideScaling> scaling_;  // Only for int16 with its usual rounding.
};

}  // namespace tegula::cpu
