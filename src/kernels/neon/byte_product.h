#pragma once

#include "kernels/kernels.h"
#include "kernels/neon/epilogues.h"

namespace tegula::kernels::neon {

/// The base of the products of bytes, with `kStep` of them in a step. It needs dot products.
template <int kStep>
struct ProductOfBytes {
  using In = int8_t;
  QuadGemm op;

  struct Survey {
    int32_t window_terms[kTilePixels];
  };

  template <int kPixels>
  TG_INLINE Survey survey(const In* const (&windows)[kPixels]) const {
    Survey found{};
    for (int p = 0; p < kPixels && op.window_weight != 0; ++p) {
      int32x4_t sums = vdupq_n_s32(0);
      for (int64_t first = 0; first < op.steps; first += op.run) {
        for (int64_t i = 0; i < op.run; i += 16 / kStep) {
          const auto words = static_cast<uint32_t>((op.run - i) * kStep / 4);
          const uint32x4_t counted = vcltq_u32(uint32x4_t{0, 1, 2, 3}, vdupq_n_u32(words));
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
  TG_INLINE void add_window_terms(Eight (&sums)[kPixels][kBlocks], const Survey& survey) const {
    if (op.window_weight == 0) return;
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      const int32x4_t term = vdupq_n_s32(survey.window_terms[p]);
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        sums[p][b] = {plus(sums[p][b].low, term), plus(sums[p][b].high, term)};
      }
    }
  }
};

template <typename Product>
void use_product(IntegerKernels& set) {
  set.byte_product = ByteProduct::kSigned;
  set.quad_gemm = [](const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
    Tiles(Product{{op}}, RequantizingEpilogue<2>{requantizer, op.channels}, out).run();
  };
  set.quad_sums = [](const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out) {
    Tiles(Product{{op}}, SummingEpilogue<2>{op.channels, blocks}, out).run();
  };
}

}  // namespace tegula::kernels::neon
