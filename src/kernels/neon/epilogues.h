#pragma once

#include "kernels/generic/tiles.h"
#include "kernels/neon/scalers.h"

namespace tegula::kernels::neon {

template <int kBlocksAtOnce>
struct RequantizingEpilogue {
  using Out = int8_t;
  using Sums = Eight;
  static constexpr int64_t kLanes = kBlock;
  static constexpr int kVectorsAtOnce = kBlocksAtOnce;

  Requantizer requantizer;
  int64_t channels;

  TG_INLINE Eight start(const Out* /*pixel*/, int64_t block) const {
    return load(requantizer.blocks[block].rescale.bias);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void store(Eight (&sums)[kPixels][kBlocks], Out* const (&pixels)[kPixels],
                       int64_t block) const {
    int8x8_t bytes[kPixels][kBlocks] = {};
    with_rule(
        requantizer.scaling, [&]<Scaling kRule>() __attribute__((always_inline)) {
          TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
            const Scaler<kRule> scale(requantizer.blocks[block + b].rescale, requantizer.range);
            TG_UNROLL for (int p = 0; p < kPixels; ++p) bytes[p][b] = scale(sums[p][b]);
          }
        });
    TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
      const int64_t first = (block + b) * kBlock;
      const int64_t count = channels - first;
      TG_UNROLL for (int p = 0; p < kPixels; ++p)
          neon::store(pixels[p] + first, bytes[p][b], count);
    }
  }
};

/// For int32 outputs. With blocks, they are the sums plus those biases. Without, the sums are added
/// to them, in whole blocks.
template <int kBlocksAtOnce>
struct SummingEpilogue {
  using Out = int32_t;
  using Sums = Eight;
  static constexpr int64_t kLanes = kBlock;
  static constexpr int kVectorsAtOnce = kBlocksAtOnce;

  int64_t channels = INT64_MAX;
  const ScalingBlock* blocks = nullptr;

  TG_INLINE Eight start(const Out* pixel, int64_t block) const {
    return load(blocks != nullptr ? blocks[block].rescale.bias : pixel + block * kBlock);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void store(Eight (&sums)[kPixels][kBlocks], Out* const (&pixels)[kPixels],
                       int64_t block) const {
    TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
      const int64_t first = (block + b) * kBlock;
      const int64_t count = channels - first;
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        int32_t parked[kBlock];
        int32_t* const to = count >= kBlock ? pixels[p] + first : parked;
        vst1q_s32(to, sums[p][b].low);
        vst1q_s32(to + 4, sums[p][b].high);
        for (int64_t i = 0; count < kBlock && i < count; ++i) pixels[p][first + i] = parked[i];
      }
    }
  }
};

}  // namespace tegula::kernels::neon
