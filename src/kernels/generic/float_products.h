#pragma once

#include "kernels/generic/fetcher.h"
#include "kernels/generic/multiply_add.h"

namespace tegula::kernels {

/// Float convolutions. Every tile shape adds its products in the same order, so results do not
/// depend on the thread count.
template <int kLanes>
class FloatProducts {
 public:
  // The outer loop is over blocks of weights, so that a block stays in cache for all pixels.
  static void gemm(const FloatConvolution& op, float* out, int64_t pixel_step) {
    const int64_t pixels = op.windows.rows * op.windows.columns;
    const int64_t passes = (op.channels - 1) / (kBlockVectors == 1 ? 4 * kLanes : kFloatBlock) + 1;
    Fetcher fetcher(op.windows.upcoming, pixels / 8 * passes);
    for (int64_t first = 0; first < op.channels;) {
      const int64_t left = op.channels - first;
      Walk walk(op, out, pixel_step, fetcher);
      // Eight sums or more keep the multipliers busy.
      if (pixels == 1 && left >= 8 * kLanes) {
        first += gemm_tiles<1, 8>(walk, pixels, first);
      } else if (pixels <= 3 && left >= 4 * kLanes) {
        first += gemm_tiles<3, 4>(walk, pixels, first);
      } else if (left <= kLanes) {
        first += gemm_tiles<8, 1>(walk, pixels, first);
      } else if constexpr (kBlockVectors == 1) {
        first += left <= 2 * kLanes   ? gemm_tiles<8, 2>(walk, pixels, first)
                 : left <= 3 * kLanes ? gemm_tiles<8, 3>(walk, pixels, first)
                                      : gemm_tiles<6, 4>(walk, pixels, first);
      } else if (kBlockVectors == 2 && left > 2 * kLanes && left <= 3 * kLanes) {
        first += gemm_tiles<4, 3>(walk, pixels, first);
      } else {
        first += gemm_tiles<kTilePixels, kBlockVectors>(walk, pixels, first);
      }
    }
  }

  static void narrow_gemm(const FloatConvolution& op, float* out, int64_t pixel_step) {
    const int64_t pixels = op.windows.rows * op.windows.columns;
    Fetcher fetcher(op.windows.upcoming, pixels / 6);
    Walk walk(op, out, pixel_step, fetcher);
    if (op.channels == 1) return narrow_tiles<6, 1>(walk, pixels);
    if (op.channels == 2) return narrow_tiles<4, 2>(walk, pixels);
    if (op.channels == 3) return narrow_tiles<3, 3>(walk, pixels);
    narrow_tiles<3, kNarrowChannels>(walk, pixels);
  }

  static void depthwise(const FloatConvolution& op, float* out, int64_t pixel_step) {
    const int64_t pixels = op.windows.rows * op.windows.columns;
    Fetcher fetcher(op.windows.upcoming, pixels / kTilePixels * (op.channels / kFloatBlock));
    Walk walk(op, out, pixel_step, fetcher);
    depthwise_tiles<kTilePixels>(walk, pixels);
  }

 private:
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;

  static constexpr int kBlockVectors = kFloatBlock / kLanes;
#ifdef __aarch64__
  static constexpr int kTilePixels = 20 / kBlockVectors;  // NEON has 32 registers.
#else
  static constexpr int kTilePixels = kBlockVectors == 1 ? 8 : 12 / kBlockVectors;  // AVX2 has 16.
#endif

  // Steps through the windows in the order of their outputs.
  struct Walk {
    const FloatConvolution& op;
    const float* row;
    int64_t column = 0;
    float* out;
    int64_t pixel_step;
    bool clamps;
    Fetcher& fetcher;

    Walk(const FloatConvolution& own, float* start, int64_t step, Fetcher& ahead)
        : op(own),
          row(own.windows.input),
          out(start),
          pixel_step(step),
          clamps(own.low > -__builtin_inff() || own.high < __builtin_inff()),
          fetcher(ahead) {}

    // Fills in the next tile's windows, and returns the address of its first output.
    template <int kPixels>
    TG_INLINE float* next(const float* (&windows)[kPixels]) {
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        if (column == op.windows.columns) {
          column = 0;
          row += op.windows.row_step;
        }
        windows[p] = row + column++ * op.windows.column_step;
      }
      out += kPixels * pixel_step;
      return out - kPixels * pixel_step;
    }
  };

  template <int kPixels, int kVectors>
  TG_INLINE static void start(Vector (&sums)[kPixels][kVectors], const float* bias) {
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      TG_UNROLL for (int v = 0; v < kVectors; ++v) sums[p][v] = L::load(bias + v * kLanes);
    }
  }

  template <int kPixels, int kVectors>
  TG_INLINE static void store(Vector (&sums)[kPixels][kVectors], const Walk& walk, float* out,
                              int64_t first) {
    if (walk.clamps) {
      const Vector low = L::all(walk.op.low);
      const Vector high = L::all(walk.op.high);
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        TG_UNROLL for (int v = 0; v < kVectors; ++v) sums[p][v] = L::clamped(sums[p][v], low, high);
      }
    }
    const int64_t step = walk.pixel_step;
    const int64_t count = walk.op.channels - first;
    if (count >= kVectors * kLanes) [[likely]] {
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        TG_UNROLL for (int v = 0; v < kVectors; ++v) {
          L::store(out + p * step + first + v * kLanes, sums[p][v]);
        }
      }
      return;
    }
    if constexpr (kBlockVectors == 1) {
      // Only the last vector can be partial, and AVX-512 has masked stores for it.
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        float* to = out + p * step + first;
        TG_UNROLL for (int v = 0; v < kVectors - 1; ++v, to += kLanes) L::store(to, sums[p][v]);
        L::store_some(to, sums[p][kVectors - 1], count % kLanes);
      }
      return;
    }
    float parked[kPixels][kVectors * kLanes];
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      TG_UNROLL for (int v = 0; v < kVectors; ++v) L::store(parked[p] + v * kLanes, sums[p][v]);
    }
    store_parked(parked[0], kPixels, kVectors * kLanes, count, out + first, step);
  }

  [[gnu::noinline]] static void store_parked(const float* from, int pixels, int width,
                                             int64_t count, float* to, int64_t step) {
    for (int p = 0; p < pixels; ++p, from += width, to += step) {
      int64_t at = 0;
      _Pragma("GCC unroll 1") for (; at + kLanes <= count; at += kLanes) {
        L::store(to + at, L::load(from + at));
        asm("");  // Or GCC calls memcpy.
      }
      if (at < count) L::store_some(to + at, L::load(from + at), count - at);
    }
  }

  // Returns the number of channels that it computed.
  template <int kPixels, int kVectors>
  [[gnu::noinline]] static int64_t gemm_tiles(Walk& walk, int64_t pixels, int64_t first) {
    const FloatConvolution& op = walk.op;
    const int64_t block_step = op.block_step;
    const float* const block = op.weights + first / kFloatBlock * block_step + first % kFloatBlock;
    // The next block is fetched little by little, since large weights come from main memory.
    constexpr int kBlocks =
        kPixels > 3 && kVectors % kBlockVectors == 0 ? kVectors / kBlockVectors : 0;
    auto ahead = reinterpret_cast<uintptr_t>(block) + kBlocks * block_step * sizeof(float);
    const int64_t pace =
        pixels < kPixels || op.weight_offsets != nullptr ? 0 : 64 * kBlocks * kPixels / pixels + 1;
    for (; pixels >= kPixels; pixels -= kPixels) {
      const float* windows[kPixels];
      float* const out = walk.next(windows);
      walk.fetcher.step();
      Vector sums[kPixels][kVectors];
      start(sums, op.bias + first);
      const float* weights = block;
      const auto weight = [&](int v) __attribute__((always_inline)) {
        return L::load(weights + v / kBlockVectors * block_step + v % kBlockVectors * kLanes);
      };
      for (int64_t r = 0; r < op.runs; ++r) {
        if (op.weight_offsets != nullptr) weights = block + op.weight_offsets[r];
        int64_t at = op.offsets[r];
        const int64_t end = at + op.run;
#ifdef __aarch64__
        // NEON multiplies by any lane, so one load of each pixel serves four steps.
        for (; at + 4 <= end; at += 4) {
          __builtin_prefetch(reinterpret_cast<void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
          ahead += 4 * pace;
          Vector values[kPixels];
          TG_UNROLL for (int p = 0; p < kPixels; ++p) values[p] = L::load(windows[p] + at);
          TG_UNROLL for (int i = 0; i < 4; ++i, weights += kFloatBlock) {
            Vector own[kVectors];
            TG_UNROLL for (int v = 0; v < kVectors; ++v) own[v] = weight(v);
            // Keeps the loads together, which suits a core that runs in order.
            TG_UNROLL for (int v = 0; v < kVectors; ++v) asm volatile("" : "+w"(own[v]));
            TG_UNROLL for (int p = 0; p < kPixels; ++p) {
              TG_UNROLL for (int v = 0; v < kVectors; ++v)
                  multiply_add_lane(sums[p][v], own[v], values[p], i);
            }
          }
        }
        if (at == end) continue;
#endif
        do {
          if (kBlocks > 0) {
            __builtin_prefetch(
                reinterpret_cast<void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
            ahead += pace;
          }
          if constexpr (kPixels < kVectors) {
            TG_UNROLL for (int v = 0; v < kVectors; ++v) {
              TG_UNROLL for (int p = 0; p < kPixels; ++p) {
                multiply_add(sums[p][v], weight(v), L::all(windows[p][at]));
              }
            }
          } else {
            TG_UNROLL for (int p = 0; p < kPixels; ++p) {
              TG_UNROLL for (int v = 0; v < kVectors; ++v) {
                multiply_add(sums[p][v], weight(v), L::all(windows[p][at]));
              }
            }
          }
          weights += kFloatBlock;
        } while (++at != end);
      }
      store(sums, walk, out, first);
    }
    if constexpr (kPixels > 1) {
      if (pixels > 0)
        gemm_tiles<kVectors == 1 || kPixels == 8 ? kPixels / 2 : kPixels - 1, kVectors>(
            walk, pixels, first);
    }
    return kVectors * kLanes;
  }

  template <int kPixels, int kChannels>
  [[gnu::noinline]] static void narrow_tiles(Walk& walk, int64_t pixels) {
    const FloatConvolution& op = walk.op;
    constexpr int kRun = kLanes < kNarrowRun ? kLanes : kNarrowRun;
    using N = Lanes<kRun>;
    const int64_t depth = op.runs * op.run;
    for (; pixels >= kPixels; pixels -= kPixels) {
      const float* windows[kPixels];
      float* const out = walk.next(windows);
      walk.fetcher.step();
      typename N::Vector sums[kPixels][kChannels] = {};
      const float* weights = op.weights;
      for (int64_t r = 0; r < op.runs; ++r) {
        for (int64_t at = op.offsets[r], end = at + op.run; at < end; at += kRun) {
          TG_UNROLL for (int c = 0; c < kChannels; ++c) {
            const auto weight = N::load(weights + c * depth);
            TG_UNROLL for (int p = 0; p < kPixels; ++p) {
              multiply_add(sums[p][c], weight, N::load(windows[p] + at));
            }
          }
          weights += kRun;
        }
      }
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        TG_UNROLL for (int c = 0; c < kChannels; ++c) {
          const float sum = L::total(sums[p][c]) + op.bias[c];
          const float raised = sum < op.low ? op.low : sum;
          out[p * walk.pixel_step + c] = raised > op.high ? op.high : raised;
        }
      }
    }
    if constexpr (kPixels > 1) narrow_tiles<1, kChannels>(walk, pixels);
  }

  template <int kPixels, int kVectors>
  TG_INLINE static void depthwise_tile(const Walk& walk, const float* (&windows)[kPixels],
                                       float* out, int64_t first) {
    const FloatConvolution& op = walk.op;
    walk.fetcher.step();
    // These stores are too frequent and too far apart for the hardware prefetcher.
    if (op.windows.upcoming.bytes != 0) {
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        __builtin_prefetch(out + (2 * kPixels + p) * walk.pixel_step + first, 1);
      }
    }
    Vector sums[kPixels][kVectors];
    start(sums, op.bias + first);
    const float* weights = op.weights + first * op.runs;
    int64_t r = 0;
    do {
      int64_t at = op.offsets[r] + first;
      asm("" : "+r"(at));  // Keeps the offset's scaling in each load's addressing mode.
      TG_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Vector weight = L::load(weights + v * kLanes);
        TG_UNROLL for (int p = 0; p < kPixels; ++p) {
          multiply_add(sums[p][v], weight, L::load(windows[p] + at + v * kLanes));
        }
      }
      weights += kFloatBlock;
    } while (++r < op.runs);
    store(sums, walk, out, first);
  }

  template <int kPixels>
  [[gnu::noinline]] static void depthwise_tiles(Walk& walk, int64_t pixels) {
    const int64_t channels = walk.op.channels;
    for (; pixels >= kPixels; pixels -= kPixels) {
      const float* windows[kPixels];
      float* const out = walk.next(windows);
      int64_t first = 0;
      for (; first + kLanes < channels; first += kFloatBlock) {
        depthwise_tile<kPixels, kBlockVectors>(walk, windows, out, first);
      }
      if (first < channels) depthwise_tile<kPixels, 1>(walk, windows, out, first);
    }
    if constexpr (kPixels > 1) depthwise_tiles<kPixels / 2>(walk, pixels);
  }
};

}  // namespace tegula::kernels
