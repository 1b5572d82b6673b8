// Products with the 256-bit VNNI instructions, which do not saturate. They are written in assembly,
// so that the compiler emits them nowhere else.
#include "kernels/avx2/avx2.h"
#include "kernels/avx2/epilogues.h"
#include "kernels/avx2/split_product.h"
#include "kernels/generic/tiles.h"

namespace tegula::kernels::avx2 {
namespace {

// The input is the unsigned operand, and has no excess.
struct Quads : SplitProduct<Unsigned::kInput> {
  template <int kPixels, int kBlocks>
  TG_INLINE void add(__m256i (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     const Survey& survey, int64_t block) const {
    add_window_terms(sums, survey);
    const int64_t block_step = op.block_step;
    const int8_t* packed = op.weights_of(block);
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    for (; offset != end; ++offset) {
      const int64_t at = opaque(*offset);
      __m256i weights[kBlocks];
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) weights[b] =
          load(packed + b / 2 * block_step + b % 2 * 4 * kBlock);
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        const __m256i values = broadcast(windows[p] + at);
        TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
          asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums[p][b]) : "x"(values), "x"(weights[b]));
        }
      }
      packed += kQuadStepBytes;
    }
  }
};

bool add_128(Unsigned /*side*/, const int8_t* from, int8_t* to, int8_t* /*excess*/, int64_t count) {
  int64_t at = 0;
  for (; at + 32 <= count; at += 32) store(to + at, load(from + at) ^ _mm256_set1_epi8(-128));
  for (; at < count; ++at) to[at] = static_cast<int8_t>(from[at] ^ INT8_MIN);
  return false;
}

}  // namespace

IntegerKernels with_vnni() {
  IntegerKernels set = kInteger;
  set.byte_product = ByteProduct::kMixed;
  set.split = add_128;
  set.quad_gemm = [](const QuadGemm& op, const Requantizer& requantizer, Pixels<int8_t> out) {
    Tiles(Quads{{op}}, RequantizingEpilogue(requantizer, op.channels), out).run();
  };
  set.quad_sums = [](const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out) {
    Tiles(Quads{{op}}, SummingEpilogue{op.channels, blocks}, out).run();
  };
  set.pair_accumulate = pair_accumulate<true>;
  set.depthwise = depthwise<true>;
  set.depthwise_accumulate = depthwise_accumulate<true>;
  return set;
}

}  // namespace tegula::kernels::avx2
