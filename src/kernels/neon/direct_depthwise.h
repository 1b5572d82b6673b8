#pragma once

#include "kernels/neon/scalers.h"
#include "kernels/products.h"

// Depthwise convolution with small windows, read straight from the input. Each column of the input
// is prepared once for the neighbouring outputs that read it. A `Column` says how: it is made
// `of_inputs` or `of_weights`, and `add_to` sums their products.
namespace tegula::kernels::neon {

/// One block of channels of one row of outputs.
template <typename Column, int kSize, int kStride, bool kIsWhole>
class DepthwiseRow {
 public:
  [[gnu::noinline]] static void run(const DirectDepthwise<int8_t>& whole, Requantizer requantizer,
                                    int64_t row, int64_t channel, int8_t* out) {
    const DirectDepthwise<int8_t> op = whole;  // A store through `out` could otherwise change it.
    const int64_t count = kIsWhole ? kBlock : op.channels - channel;
    int8_t padding[kBlock];
    vst1_s8(padding, vdup_n_s8(op.padding));
    // A row outside the image is one pixel of padding, with a step of 0.
    const int8_t* rows[kSize];
    int64_t steps[kSize];
    Column weights[kSize];
    constexpr int64_t kColumnBytes = (kSize + 3) / 4 * kQuadStepBytes;
    TG_UNROLL for (int i = 0; i < kSize; ++i) {
      const int64_t y = op.top + row * kStride + i;
      const bool is_present = y >= 0 && y < op.height;
      rows[i] = is_present ? op.input + y * op.width * op.pixel_step + channel : padding;
      steps[i] = is_present ? op.pixel_step : 0;
      weights[i] =
          Column::of_weights(op.weights + (channel / kQuadBlock * kSize + i) * kColumnBytes +
                             channel % kQuadBlock * 4);
    }
    const Rescale& block = requantizer.blocks[channel / kBlock].rescale;
    for (int64_t first = 0; first < op.columns; first += kColumns) {
      Eight sums[kColumns];
      TG_UNROLL for (Eight& own : sums) own = load(block.bias);
      TG_UNROLL for (int i = 0; i < (kColumns - 1) * kStride + kSize; ++i) {
        const int64_t x = op.left + first * kStride + i;
        int8x8_t bytes[kSize];
        if (static_cast<uint64_t>(x) < static_cast<uint64_t>(op.width)) [[likely]] {
          TG_UNROLL for (int y = 0; y < kSize; ++y) bytes[y] = read(rows[y] + x * steps[y], count);
        } else {
          TG_UNROLL for (int y = 0; y < kSize; ++y) bytes[y] = vdup_n_s8(op.padding);
        }
        const Column column = Column::of_inputs(bytes);
        TG_UNROLL for (int own = 0; own < kColumns; ++own) {
          const int tap = i - own * kStride;
          if (tap >= 0 && tap < kSize) column.add_to(sums[own], weights[tap]);
        }
      }
      int8x8_t results[kColumns] = {};
      with_rule(
          requantizer.scaling, [&]<Scaling kRule>() __attribute__((always_inline)) {
            const Scaler<kRule> scale(block, requantizer.range);
            TG_UNROLL for (int own = 0; own < kColumns; ++own) results[own] = scale(sums[own]);
          });
      TG_UNROLL for (int own = 0; own < kColumns; ++own) {
        if (first + own < op.columns)
          store(out + (first + own) * op.pixel_step, results[own], count);
      }
    }
  }

 private:
  static constexpr int kColumns = 4;

  TG_INLINE static int8x8_t read(const int8_t* from, int64_t count) {
    if constexpr (kIsWhole) return vld1_s8(from);
    uint64_t bytes = 0;
    _Pragma("GCC unroll 1") for (int64_t i = count - 1; i >= 0; --i) {
      bytes = bytes << 8 | static_cast<uint8_t>(from[i]);
    }
    return vcreate_s8(bytes);
  }
};

template <typename Column, int kSize, int kStride>
void all_rows(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer, int8_t* out) {
  for (int64_t row = 0; row < op.rows; ++row, out += op.columns * op.pixel_step) {
    for (int64_t channel = 0; channel < op.channels; channel += kBlock) {
      (channel + kBlock <= op.channels ? DepthwiseRow<Column, kSize, kStride, true>::run
                                       : DepthwiseRow<Column, kSize, kStride, false>::run)(
          op, requantizer, row, channel, out + channel);
    }
  }
}

template <template <int> typename Column>
void by_columns(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer, int8_t* out) {
  if (op.size == 3)
    return (op.stride == 1 ? all_rows<Column<3>, 3, 1> : all_rows<Column<3>, 3, 2>)(op, requantizer,
                                                                                    out);
  (op.stride == 1 ? all_rows<Column<5>, 5, 1> : all_rows<Column<5>, 5, 2>)(op, requantizer, out);
}

}  // namespace tegula::kernels::neon
