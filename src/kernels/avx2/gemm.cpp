// Products are taken in 16 bits with vpmaddwd: the faster vpmaddubsw saturates, and so is not
// exact.
#include "kernels/avx2/avx2.h"
#include "kernels/avx2/vector.h"

namespace tegula::kernels::avx2 {
namespace {

// With two blocks, twelve sums, two weights, a value and a product fill the sixteen registers.
constexpr int kTilePixels = 6;

template <typename Scaler>
struct RequantizingSink {
  const Rescale* blocks;
  OutputRange range;
  int8_t* out;
  int64_t pixel_step;
  int64_t channels;

  TG_INLINE __m256i start(int64_t /*pixel*/, int64_t block) const {
    return load(blocks[block].bias);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void finish(__m256i (&sums)[kPixels][kBlocks], int64_t pixel, int64_t block) const {
    TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
      const auto scale = scaler_for<Scaler>(blocks[block + b]);
      TG_UNROLL for (int p = 0; p < kPixels; ++p) sums[p][b] = scale(sums[p][b]);
    }
    const Narrower narrower(range);
    const int64_t step = pixel_step;
    const int64_t count = channels - block * kBlock;
    int8_t* to = out + pixel * step + block * kBlock;
    TG_UNROLL for (int p = 0; p < kPixels; p += 2) {
      const int q = p + 1 < kPixels ? p + 1 : p;
      const __m256i bytes =
          narrower.in_order(sums[p][0], sums[p][kBlocks - 1], sums[q][0], sums[q][kBlocks - 1]);
      store_bytes(to + p * step, _mm256_castsi256_si128(bytes), count);
      if (q != p) store_bytes(to + q * step, _mm256_extracti128_si256(bytes, 1), count);
    }
  }
};

struct AccumulatingSink {
  int32_t* out;
  int64_t pixel_step;

  TG_INLINE __m256i start(int64_t pixel, int64_t block) const {
    return load(out + pixel * pixel_step + block * kBlock);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void finish(__m256i (&sums)[kPixels][kBlocks], int64_t pixel, int64_t block) const {
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        store(out + (pixel + p) * pixel_step + (block + b) * kBlock, sums[p][b]);
      }
    }
  }
};

template <int kPixels, int kBlocks, bool kHasZeroPoint, typename Sink>
TG_INLINE void tile(const Gemm& gemm, const int16_t* const (&windows)[kPixels], int64_t pixel,
                    int64_t block, const Sink& sink) {
  __m256i sums[kPixels][kBlocks];
  TG_UNROLL for (int p = 0; p < kPixels; ++p) {
    TG_UNROLL for (int b = 0; b < kBlocks; ++b) sums[p][b] = sink.start(pixel + p, block + b);
  }
  const __m256i zero_point = _mm256_set1_epi16(gemm.weight_zero_point);
  const int64_t block_step = gemm.block_step;
  const int8_t* packed = gemm.weights + block * block_step;
  const int32_t* offset = gemm.offsets;
  const int32_t* const end = offset + gemm.pairs;
  do {
    __m256i weights[kBlocks];
    TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
      weights[b] = load_widened(packed + b * block_step);
      // From memory, since no register is free.
      if (kHasZeroPoint) asm("vpsubw %1, %0, %0" : "+x"(weights[b]) : "m"(zero_point));
    }
    int64_t at = *offset;
    asm("" : "+r"(at));  // Keeps the scaling of the offset inside each load's address.
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      const __m256i values = _mm256_broadcastd_epi32(_mm_loadu_si32(windows[p] + at));
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) multiply_add(sums[p][b], values, weights[b]);
    }
    packed += 2 * kBlock;
  } while (++offset != end);
  sink.finish(sums, pixel, block);
}

template <int kPixels, bool kHasZeroPoint, typename Sink>
[[gnu::noinline]] void all_channels(const Gemm& gemm, WindowCursor& cursor, int64_t pixel,
                                    const Sink& sink) {
  const int16_t* windows[kPixels];
  TG_UNROLL for (int p = 0; p < kPixels; ++p) windows[p] = cursor.next();
  const int64_t blocks = (gemm.channels + kBlock - 1) / kBlock;
  int64_t block = 0;
  for (; block + 2 <= blocks; block += 2)
    tile<kPixels, 2, kHasZeroPoint>(gemm, windows, pixel, block, sink);
  if (block < blocks) tile<kPixels, 1, kHasZeroPoint>(gemm, windows, pixel, block, sink);
}

template <int kPixels = kTilePixels, typename Sink>
void all_pixels(const Gemm& gemm, WindowCursor cursor, int64_t pixel, const Sink& sink) {
  const int64_t pixels = gemm.windows.rows * gemm.windows.columns;
  for (; pixel + kPixels <= pixels; pixel += kPixels) {
    if (gemm.weight_zero_point == 0) {
      all_channels<kPixels, false>(gemm, cursor, pixel, sink);
    } else {
      all_channels<kPixels, true>(gemm, cursor, pixel, sink);
    }
  }
  if constexpr (kPixels > 1) all_pixels<kPixels - 1>(gemm, cursor, pixel, sink);
}

template <typename Scaler>
void requantizing(const Gemm& gemm, const Requantizer& requantizer, int8_t* out, int64_t step) {
  const RequantizingSink<Scaler> sink{requantizer.blocks, requantizer.range, out, step,
                                      gemm.channels};
  all_pixels(gemm, WindowCursor(gemm.windows), 0, sink);
}

}  // namespace

void gemm(const Gemm& gemm, const Requantizer& requantizer, int8_t* out, int64_t pixel_step) {
  (requantizer.rectified ? requantizing<RectifiedScaler>
                         : requantizing<ExactScaler>)(gemm, requantizer, out, pixel_step);
}

void gemm_accumulate(const Gemm& gemm, int32_t* sums, int64_t pixel_step) {
  all_pixels(gemm, WindowCursor(gemm.windows), 0, AccumulatingSink{sums, pixel_step});
}

}  // namespace tegula::kernels::avx2
