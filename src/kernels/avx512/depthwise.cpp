#include "kernels/avx2/avx2.h"
#include "kernels/avx512/avx512.h"
#include "kernels/avx512/epilogue.h"

namespace tegula::kernels::avx512 {
namespace {

template <bool kHasVnni>
struct Product : PlainProduct<Depthwise, RowPair> {
  template <int kPixels, int kVectors>
  TG_INLINE void add(__m512i (&sums)[kPixels][kVectors], const In* const (&windows)[kPixels],
                     int /*survey*/, int64_t vector) const {
    const int64_t block_step = op.block_step;
    const RowPair* packed = op.weights + 2 * vector * block_step;
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    for (; offset != end; ++offset) {
      const int64_t at = avx2::opaque(*offset + 2 * vector * kBlock);
      TG_UNROLL for (int v = 0; v < kVectors; ++v) {
        const RowPair* own = packed + 2 * v * block_step;
        const __m512i weights = join(own, own + block_step);
        TG_UNROLL for (int p = 0; p < kPixels; ++p) {
          add_pairs<kHasVnni>(sums[p][v], _mm512_loadu_si512(windows[p] + at + v * kVectorLanes),
                              weights);
        }
      }
      packed += kBlock;
    }
  }
};

}  // namespace

template <bool kHasVnni>
void depthwise(const Depthwise& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  if (op.channels <= kBlock) return avx2::depthwise(op, requantizer, out);
  Tiles(Product<kHasVnni>{{op}}, RequantizingEpilogue(requantizer, op.channels), out).run();
}

void depthwise_accumulate(const Depthwise& op, Pixels<int32_t> sums) {
  Tiles(Product<true>{{op}}, SummingEpilogue{op.channels}, sums).run();
}

template void depthwise<false>(const Depthwise&, const Requantizer&, Pixels<int8_t>);
template void depthwise<true>(const Depthwise&, const Requantizer&, Pixels<int8_t>);

}  // namespace tegula::kernels::avx512
