// Products of 16-bit values, which every 64-bit Arm has.
#include "kernels/neon/direct_depthwise.h"
#include "kernels/neon/epilogues.h"
#include "kernels/neon/neon.h"

namespace tegula::kernels::neon {
namespace {

// On a Cortex-A53 each load takes a turn from the multiplier. So where eight neighbouring inputs
// make four steps, one load brings them all.
struct Pairs : PlainProduct<PairGemm, int16_t> {
  int64_t run = 1;  // Steps come in runs of this many, whose inputs are contiguous.

  TG_INLINE explicit Pairs(const PairGemm& own) : PlainProduct{own} {
    while (run < op.steps && op.offsets[run] == op.offsets[0] + 2 * run) ++run;
    if (op.steps % run != 0) run = 1;
    for (int64_t i = run; i < op.steps && run > 1; ++i) {
      if (op.offsets[i] != op.offsets[i / run * run] + 2 * (i % run)) run = 1;
    }
  }

  template <int kPixels, int kBlocks>
  TG_INLINE void add(Eight (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     int /*survey*/, int64_t block) const {
    const int8x16_t zero_point = vdupq_n_s8(static_cast<int8_t>(op.weight_zero_point));
    const int8_t* packed = op.weights + block * op.block_step;
    for (int64_t first = 0; first < op.steps; first += run) {
      int64_t at = 2 * int64_t{op.offsets[first]};  // In bytes.
      const int64_t end = at + 4 * run;
      const auto input = [&](int p) __attribute__((always_inline)) {
        return reinterpret_cast<const int16_t*>(reinterpret_cast<const int8_t*>(windows[p]) + at);
      };
      for (const int64_t last = end - 16; at <= last;) {
        int16x8_t values[kPixels];
        TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
          int8x16_t bytes[4];
          TG_UNROLL for (int i = 0; i < 4; ++i) read(bytes[i], packed + b * op.block_step + 16 * i);
          TG_UNROLL for (int p = 0; p < kPixels; ++p) {
            if (b == 0)
              asm volatile("ldr %q0, [%1, %2]" : "=x"(values[p]) : "r"(windows[p]), "r"(at));
          }
          // Here these issue beside the loads.
          if (b == kBlocks - 1)
            asm volatile("add %0, %0, 16\n\tadd %1, %1, 64" : "+r"(at), "+r"(packed));
          int16x8_t weights[8];
          widen(bytes, zero_point, weights);
          add_lanes<0>(sums, b, values, weights);
        }
      }
      for (; at < end; at += 4, packed += 2 * kBlock) {
        TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
          const int8x8x2_t weights = vld2_s8(packed + b * op.block_step);
          TG_UNROLL for (int i = 0; i < 2; ++i) {
            const int16x8_t wide = vsubl_s8(weights.val[i], vget_low_s8(zero_point));
            TG_UNROLL for (int p = 0; p < kPixels; ++p)
                multiply_add(sums[p][b], vld1q_dup_s16(input(p) + i), wide);
          }
        }
      }
    }
  }

  // These are in assembly, so that the compiler keeps their order.
  TG_INLINE static void read(int8x16_t& to, const void* from) {
    asm volatile("ldr %q0, %1" : "=w"(to) : "m"(*static_cast<const int8_t(*)[16]>(from)));
  }

  TG_INLINE static void widen(const int8x16_t (&bytes)[4], int8x16_t zero_point,
                              int16x8_t (&weights)[8]) {
    int8x16_t sorted[4];
    TG_UNROLL for (int i = 0; i < 4; i += 2) {
      asm volatile("uzp1 %0.16b, %2.16b, %3.16b\n\tuzp2 %1.16b, %2.16b, %3.16b"
                   : "=&w"(sorted[i]), "=w"(sorted[i + 1])
                   : "w"(bytes[i]), "w"(bytes[i + 1]));
    }
    TG_UNROLL for (int i = 0; i < 4; ++i) {
      asm volatile("ssubl %0.8h, %2.8b, %3.8b\n\tssubl2 %1.8h, %2.16b, %3.16b"
                   : "=&w"(weights[i / 2 * 4 + i % 2]), "=w"(weights[i / 2 * 4 + i % 2 + 2])
                   : "w"(sorted[i]), "w"(zero_point));
    }
  }

  template <int kLane, int kPixels, int kBlocks>
  TG_INLINE static void add_lanes(Eight (&sums)[kPixels][kBlocks], int b,
                                  const int16x8_t (&values)[kPixels],
                                  const int16x8_t (&weights)[8]) {
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      asm volatile("smlal %0.4s, %1.4h, %2.h[%3]"
                   : "+w"(sums[p][b].low)
                   : "w"(weights[kLane]), "x"(values[p]), "i"(kLane));
      asm volatile("smlal2 %0.4s, %1.8h, %2.h[%3]"
                   : "+w"(sums[p][b].high)
                   : "w"(weights[kLane]), "x"(values[p]), "i"(kLane));
    }
    if constexpr (kLane < 7) add_lanes<kLane + 1>(sums, b, values, weights);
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

// A column of a depthwise window, with a vector for each row.
template <int kSize>
struct WideColumn {
  int16x8_t rows[kSize];

  TG_INLINE static WideColumn of_inputs(const int8x8_t (&bytes)[kSize]) {
    WideColumn column;
    TG_UNROLL for (int y = 0; y < kSize; ++y) column.rows[y] = vmovl_s8(bytes[y]);
    return column;
  }

  TG_INLINE static WideColumn of_weights(const int8_t* packed) {
    WideColumn column;
    TG_UNROLL for (int y = 0; y < kSize; ++y) {
      column.rows[y] = vmovl_s8(vld4_s8(packed + y / 4 * kQuadStepBytes).val[y % 4]);
    }
    return column;
  }

  TG_INLINE void add_to(Eight& sums, const WideColumn& weights) const {
    TG_UNROLL for (int y = 0; y < kSize; ++y) multiply_add(sums, rows[y], weights.rows[y]);
  }
};

}  // namespace

void pair_gemm(const PairGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  Tiles(Pairs(op), RequantizingEpilogue<1>{requantizer, op.channels}, out).run();
}

void pair_accumulate(const PairGemm& op, Pixels<int32_t> sums) {
  Tiles(Pairs(op), SummingEpilogue<1>(), sums).run();
}

void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  Tiles(RowPairs{{op}}, RequantizingEpilogue<1>{requantizer, op.channels}, out).run();
}

void depthwise_accumulate(const Depthwise& op, Pixels<int32_t> sums) {
  Tiles(RowPairs{{op}}, SummingEpilogue<1>(), sums).run();
}

void direct_depthwise(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer,
                      int8_t* out) {
  by_columns<WideColumn>(op, requantizer, out);
}

}  // namespace tegula::kernels::neon
