#include "kernels/neon/neon.h"
#include "kernels/neon/scalers.h"

namespace tegula::kernels::neon {
namespace {

struct RequantizingEpilogue {
  using Out = int8_t;
  using Sums = Eight;
  static constexpr int64_t kLanes = kBlock;
  static constexpr int kVectorsAtOnce = 2;

  Requantizer requantizer;
  int64_t channels;

  TG_INLINE Eight start(const Out* /*pixel*/, int64_t block) const {
    return load(requantizer.blocks[block].rescale.bias);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void store(Eight (&sums)[kPixels][kBlocks], Out* const (&pixels)[kPixels],
                       int64_t block) const {
    const OutputRange range = requantizer.range;
    TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
      const Rescale& constants = requantizer.blocks[block + b].rescale;
      if (requantizer.scaling == Scaling::kFloat32) {
        const Eight bits = load(constants.fraction);
        TG_UNROLL for (int p = 0; p < kPixels; ++p) {
          Eight& x = sums[p][b];
          x = {round_to_even(vmulq_f32(vcvtq_f32_s32(x.low), vreinterpretq_f32_s32(bits.low))),
               round_to_even(vmulq_f32(vcvtq_f32_s32(x.high), vreinterpretq_f32_s32(bits.high)))};
        }
      } else {
        TG_UNROLL for (int p = 0; p < kPixels; ++p) sums[p][b] = rescale(sums[p][b], constants);
      }
      const int64_t first = (block + b) * kBlock;
      const int64_t count = channels - first;
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        neon::store(pixels[p] + first, narrow(sums[p][b], range), count);
      }
    }
  }
};

struct AccumulatingEpilogue {
  using Out = int32_t;
  using Sums = Eight;
  static constexpr int64_t kLanes = kBlock;
  static constexpr int kVectorsAtOnce = 2;

  TG_INLINE static Eight start(const Out* pixel, int64_t block) {
    return load(pixel + block * kBlock);
  }

  template <int kPixels, int kBlocks>
  TG_INLINE static void store(Eight (&sums)[kPixels][kBlocks], Out* const (&pixels)[kPixels],
                              int64_t block) {
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        vst1q_s32(pixels[p] + (block + b) * kBlock, sums[p][b].low);
        vst1q_s32(pixels[p] + (block + b) * kBlock + 4, sums[p][b].high);
      }
    }
  }
};

TG_INLINE void multiply_add(Eight& sums, int16x8_t values, int16x8_t weights) {
  sums.low = vmlal_s16(sums.low, vget_low_s16(values), vget_low_s16(weights));
  sums.high = vmlal_high_s16(sums.high, values, weights);
}

struct Pairs : PlainProduct<PairGemm, int16_t> {
  template <int kPixels, int kBlocks>
  TG_INLINE void add(Eight (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     int /*survey*/, int64_t block) const {
    const int8x8_t zero_point = vdup_n_s8(static_cast<int8_t>(op.weight_zero_point));
    const int8_t* packed = op.weights + block * op.block_step;
    for (int64_t step = 0; step < op.steps; ++step, packed += 2 * kBlock) {
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        const int8x8x2_t weights = vld2_s8(packed + b * op.block_step);
        TG_UNROLL for (int i = 0; i < 2; ++i) {
          const int16x8_t wide = vsubl_s8(weights.val[i], zero_point);
          TG_UNROLL for (int p = 0; p < kPixels; ++p) {
            multiply_add(sums[p][b], vld1q_dup_s16(windows[p] + op.offsets[step] + i), wide);
          }
        }
      }
    }
  }
};

struct Quads {
  using In = int8_t;
  QuadGemm op;

  struct Survey {
    int32_t window_terms[kTilePixels];
  };

  TG_INLINE static int8x16_t broadcast(const int8_t* from) {
    int32_t four;
    __builtin_memcpy(&four, from, sizeof four);
    return vreinterpretq_s8_s32(vdupq_n_s32(four));
  }

  template <int kPixels>
  TG_INLINE Survey survey(const In* const (&windows)[kPixels]) const {
    Survey found{};
    for (int p = 0; p < kPixels && op.window_weight != 0; ++p) {
      int32x4_t sums = vdupq_n_s32(0);
      for (int64_t first = 0; first < op.steps; first += op.run) {
        for (int64_t i = 0; i < op.run; i += 4) {
          const uint32x4_t counted =
              vcltq_u32(uint32x4_t{0, 1, 2, 3}, vdupq_n_u32(static_cast<uint32_t>(op.run - i)));
          sums = vdotq_s32(sums, vld1q_s8(windows[p] + op.offsets[first + i]),
                           vabsq_s8(vreinterpretq_s8_u32(counted)));
        }
      }
      found.window_terms[p] = static_cast<int32_t>(vaddvq_u32(vreinterpretq_u32_s32(sums)) *
                                                   static_cast<uint32_t>(op.window_weight));
    }
    return found;
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void add(Eight (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     const Survey& survey, int64_t block) const {
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      const int32x4_t term = vdupq_n_s32(survey.window_terms[p]);
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        sums[p][b] = {plus(sums[p][b].low, term), plus(sums[p][b].high, term)};
      }
    }
    const int8_t* packed = op.weights_of(block);
    for (int64_t step = 0; step < op.steps; ++step, packed += kQuadStepBytes) {
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        const int8x16_t values = broadcast(windows[p] + op.offsets[step]);
        TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
          const int8_t* weights = packed + b / 2 * op.block_step + b % 2 * 4 * kBlock;
          sums[p][b] = {vdotq_s32(sums[p][b].low, values, vld1q_s8(weights)),
                        vdotq_s32(sums[p][b].high, values, vld1q_s8(weights + 16))};
        }
      }
    }
  }
};

struct RowPairs : PlainProduct<Depthwise, RowPair> {
  template <int kPixels, int kBlocks>
  TG_INLINE void add(Eight (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     int /*survey*/, int64_t block) const {
    for (int64_t step = 0; step < op.steps; ++step) {
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        const int16x8x2_t weights =
            vld2q_s16(&op.weights[(block + b) * op.block_step + step * kBlock].upper);
        TG_UNROLL for (int p = 0; p < kPixels; ++p) {
          const int16x8x2_t values =
              vld2q_s16(&windows[p][op.offsets[step] + (block + b) * kBlock].upper);
          multiply_add(sums[p][b], values.val[0], weights.val[0]);
          multiply_add(sums[p][b], values.val[1], weights.val[1]);
        }
      }
    }
  }
};

}  // namespace

void pair_gemm(const PairGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  Tiles(Pairs{{op}}, RequantizingEpilogue{requantizer, op.channels}, out).run();
}

void pair_accumulate(const PairGemm& op, Pixels<int32_t> sums) {
  Tiles(Pairs{{op}}, AccumulatingEpilogue(), sums).run();
}

void quad_gemm(const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  Tiles(Quads{op}, RequantizingEpilogue{requantizer, op.channels}, out).run();
}

void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  Tiles(RowPairs{{op}}, RequantizingEpilogue{requantizer, op.channels}, out).run();
}

void depthwise_accumulate(const Depthwise& op, Pixels<int32_t> sums) {
  Tiles(RowPairs{{op}}, AccumulatingEpilogue(), sums).run();
}

}  // namespace tegula::kernels::neon
