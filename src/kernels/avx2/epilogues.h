#pragma once

#include "kernels/avx2/scalers.h"

namespace tegula::kernels::avx2 {

class RequantizingEpilogue {
 public:
  using Out = int8_t;
  using Sums = __m256i;
  static constexpr int64_t kLanes = kBlock;
  static constexpr int kVectorsAtOnce = 2;

  TG_INLINE RequantizingEpilogue(const Requantizer& requantizer, int64_t channels)
      : narrower_(requantizer.range),
        blocks_(requantizer.blocks),
        channels_(channels),
        scaling_(requantizer.scaling) {}

  TG_INLINE __m256i start(const Out* /*pixel*/, int64_t block) const {
    return load(blocks_[block].rescale.bias);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void store(__m256i (&sums)[kPixels][kBlocks], Out* const (&pixels)[kPixels],
                       int64_t block) const {
    if (scaling_ == Scaling::kRectified) return by<Scaling::kRectified>(sums, pixels, block);
    if (scaling_ == Scaling::kRightShift) return by<Scaling::kRightShift>(sums, pixels, block);
    if (scaling_ == Scaling::kFloat32) return by<Scaling::kFloat32>(sums, pixels, block);
    // The rarest scaling rule goes through memory, so that all tile sizes share one copy of its
    // code.
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) avx2::store(parked_[p * kBlocks + b], sums[p][b]);
    }
    store_parked(kPixels, kBlocks, pixels, block);
  }

 private:
  template <Scaling kScaling, int kPixels, int kBlocks>
  TG_INLINE void by(__m256i (&sums)[kPixels][kBlocks], Out* const (&pixels)[kPixels],
                    int64_t block) const {
    constexpr int kWide = kBlocks == 1 ? 1 : 2;  // Vectors in one store.
    constexpr int kCount = kPixels * kBlocks;
    const int64_t count = channels_ - block * kBlock;
    const auto scaled = [&](int i) __attribute__((always_inline)) {
      const __m256i sum = sums[i / kBlocks][i % kBlocks];
      const ScalingBlock& own = blocks_[block + i % kBlocks];
      return kScaling == Scaling::kFloat32 ? scale_as_floats(sum, own)
                                           : scale_down<kScaling == Scaling::kRightShift>(sum, own);
    };
    const auto words = [&](int i) __attribute__((always_inline)) {
      return narrower_.words(scaled(i), scaled(i + 1 < kCount ? i + 1 : i));
    };
    const __m256i in_order = _mm256_setr_epi32(0x03010200, 0x07050604, 0x0B090A08, 0x0F0D0E0C,
                                               0x03010200, 0x07050604, 0x0B090A08, 0x0F0D0E0C);
    __m256i bytes[(kCount + 3) / 4];
    TG_UNROLL for (int i = 0; i < kCount; i += 4) {
      const __m256i first = words(i);
      bytes[i / 4] = narrower_.bytes(first, i + 2 < kCount ? words(i + 2) : first);
      if (kScaling != Scaling::kFloat32) bytes[i / 4] = _mm256_shuffle_epi8(bytes[i / 4], in_order);
    }
    const auto half = [&](int i) __attribute__((always_inline)) {
      return i % 4 < 2 ? _mm256_castsi256_si128(bytes[i / 4])
                       : _mm256_extracti128_si256(bytes[i / 4], 1);
    };
    const auto place = [&](int i) __attribute__((always_inline)) {
      return pixels[i / kBlocks] + (block + i % kBlocks) * kBlock;
    };
    if (count >= kBlocks * kBlock) [[likely]] {
      TG_UNROLL for (int i = 0; i < kCount; i += kWide) {
        if (kWide == 2) {
          _mm_storeu_si128(reinterpret_cast<__m128i*>(place(i)), half(i));
        } else {
          _mm_storeu_si64(place(i), i % 2 == 0 ? half(i) : _mm_srli_si128(half(i), 8));
        }
      }
      return;
    }
    TG_UNROLL for (int i = 0; i < kCount; i += kWide) {
      if (i % kBlocks + kWide < kBlocks) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(place(i)), half(i));
      } else {
        store_some(place(i), i % 2 == 0 ? half(i) : _mm_srli_si128(half(i), 8),
                   count - i % kBlocks * kBlock);
      }
    }
  }

  [[gnu::noinline]] void store_parked(int pixel_count, int block_count, Out* const* pixels,
                                      int64_t first_block) const {
    for (int b = 0; b < block_count; ++b) {
      const ExactScaler scale(blocks_[first_block + b].rescale);
      const int64_t first = (first_block + b) * kBlock;
      for (int p = 0; p < pixel_count; ++p) {
        __m256i x = scale(load(parked_[p * block_count + b]));
        x = narrower_.wrapped_words(x, x);
        const __m128i bytes = _mm256_castsi256_si128(narrower_.bytes(x, x));
        if (first + kBlock <= channels_) {
          _mm_storeu_si64(pixels[p] + first, bytes);
        } else {
          store_some(pixels[p] + first, bytes, channels_ - first);
        }
      }
    }
  }

  Narrower narrower_;
  const ScalingBlock* blocks_;
  int64_t channels_;
  Scaling scaling_;
  alignas(32) mutable int32_t parked_[2 * kTilePixels][kBlock];
};

struct AccumulatingEpilogue {
  using Out = int32_t;
  using Sums = __m256i;
  static constexpr int64_t kLanes = kBlock;
  static constexpr int kVectorsAtOnce = 2;

  TG_INLINE static __m256i start(const Out* pixel, int64_t block) {
    return load(pixel + block * kBlock);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE static void store(__m256i (&sums)[kPixels][kBlocks], Out* const (&pixels)[kPixels],
                              int64_t block) {
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        avx2::store(pixels[p] + (block + b) * kBlock, sums[p][b]);
      }
    }
  }
};

/// Gives the sums plus the blocks' biases.
struct SummingEpilogue {
  using Out = int32_t;
  using Sums = __m256i;
  static constexpr int64_t kLanes = kBlock;
  static constexpr int kVectorsAtOnce = 2;

  int64_t channels;
  const ScalingBlock* blocks;

  TG_INLINE __m256i start(const Out* /*pixel*/, int64_t block) const {
    return load(blocks[block].rescale.bias);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void store(__m256i (&sums)[kPixels][kBlocks], Out* const (&pixels)[kPixels],
                       int64_t block) const {
    TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
      const int64_t first = (block + b) * kBlock;
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        if (first + kBlock <= channels) {
          avx2::store(pixels[p] + first, sums[p][b]);
        } else {
          _mm256_maskstore_epi32(pixels[p] + first, first_lanes(channels - first), sums[p][b]);
        }
      }
    }
  }
};

}  // namespace tegula::kernels::avx2
