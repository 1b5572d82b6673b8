// Products of bytes with sdot, which sums four into each lane.
#include "kernels/neon/byte_product.h"
#include "kernels/neon/direct_depthwise.h"
#include "kernels/neon/neon.h"

namespace tegula::kernels::neon {
namespace {

struct Quads : ProductOfBytes<4> {
  template <int kPixels, int kBlocks>
  TG_INLINE void add(Eight (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     const Survey& survey, int64_t block) const {
    add_window_terms(sums, survey);
    const int64_t block_step = op.block_step;
    const int8_t* packed = op.weights_of(block);
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    do {
      const int64_t at = *offset;
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        // Loading into every lane would take a turn of the multipliers' pipes.
        int8x16_t values;
        asm("ldr %s0, %1"
            : "=w"(values)
            : "m"(*reinterpret_cast<const int8_t(*)[4]>(windows[p] + at)));
        TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
          const int8_t* weights = packed + b / 2 * block_step + b % 2 * 4 * kBlock;
          add_quads(sums[p][b].low, vld1q_s8(weights), values);
          add_quads(sums[p][b].high, vld1q_s8(weights + 16), values);
        }
      }
      packed += kQuadStepBytes;
    } while (++offset != end);
  }

  TG_INLINE static void add_quads(int32x4_t& sums, int8x16_t weights, int8x16_t values) {
    asm("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(weights), "w"(values));
  }
};

// A column of a depthwise window. Each lane holds four rows of one channel.
template <int kSize>
struct QuadColumn {
  static constexpr int kQuads = (kSize + 3) / 4;
  int8x16_t low[kQuads], high[kQuads];

  // Past the last row the weights are 0, so any row serves.
  TG_INLINE static QuadColumn of_inputs(const int8x8_t (&bytes)[kSize]) {
    const auto two_rows = [&](int y) __attribute__((always_inline)) {
      int16x8_t both;
      asm("zip1 %0.16b, %1.16b, %2.16b"
          : "=w"(both)
          : "w"(bytes[y < kSize ? y : kSize - 1]), "w"(bytes[y + 1 < kSize ? y + 1 : kSize - 1]));
      return both;
    };
    QuadColumn column;
    TG_UNROLL for (int q = 0; q < kQuads; ++q) {
      const int16x8_t upper = two_rows(4 * q);
      const int16x8_t lower = two_rows(4 * q + 2);
      column.low[q] = vreinterpretq_s8_s16(vzip1q_s16(upper, lower));
      column.high[q] = vreinterpretq_s8_s16(vzip2q_s16(upper, lower));
    }
    return column;
  }

  TG_INLINE static QuadColumn of_weights(const int8_t* packed) {
    QuadColumn column;
    TG_UNROLL for (int q = 0; q < kQuads; ++q) {
      column.low[q] = vld1q_s8(packed + q * kQuadStepBytes);
      column.high[q] = vld1q_s8(packed + q * kQuadStepBytes + 16);
    }
    return column;
  }

  TG_INLINE void add_to(Eight& sums, const QuadColumn& weights) const {
    TG_UNROLL for (int q = 0; q < kQuads; ++q) {
      sums = {vdotq_s32(sums.low, low[q], weights.low[q]),
              vdotq_s32(sums.high, high[q], weights.high[q])};
    }
  }
};

}  // namespace

void use_dot_products(IntegerKernels& set) {
  use_product<Quads>(set);
  set.direct_depthwise = by_columns<QuadColumn>;
}

}  // namespace tegula::kernels::neon
