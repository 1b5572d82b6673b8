// Products of bytes with smmla, which multiplies eight values of two pixels by those of two
// channels. Its four sums are in the order [pixel][channel].
#include "kernels/neon/byte_product.h"
#include "kernels/neon/neon.h"

namespace tegula::kernels::neon {
namespace {

TG_INLINE int32x4_t first_halves(int32x4_t a, int32x4_t b) {
  return __builtin_shufflevector(a, b, 0, 1, 4, 5);
}

TG_INLINE int32x4_t second_halves(int32x4_t a, int32x4_t b) {
  return __builtin_shufflevector(a, b, 2, 3, 6, 7);
}

// Between two pixels of four channels, and two vectors in the instruction's order. It undoes
// itself.
TG_INLINE void exchange(int32x4_t& a, int32x4_t& b) {
  const int32x4_t first = first_halves(a, b);
  b = second_halves(a, b);
  a = first;
}

struct Matrices : ProductOfBytes<8> {
  static constexpr int64_t kStepBytes = 8 * kQuadBlock;

  template <int kPixels, int kBlocks>
  TG_INLINE void add(Eight (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                     const Survey& survey, int64_t block) const {
    add_window_terms(sums, survey);
    TG_UNROLL for (int b = 0; b < kBlocks; b += 2) {
      add_blocks<kBlocks == 1 ? 1 : 2>(sums, windows, b, block + b);
    }
  }

  // An odd last pixel makes a pair with itself.
  template <int kCount, int kPixels, int kBlocks>
  TG_INLINE void add_blocks(Eight (&sums)[kPixels][kBlocks], const In* const (&windows)[kPixels],
                            int first, int64_t block) const {
    constexpr int kPairs = (kPixels + 1) / 2;
    const auto partner = [](int pair) { return 2 * pair + 1 < kPixels ? 2 * pair + 1 : 2 * pair; };
    int32x4_t squares[kPairs][4 * kCount];
    TG_UNROLL for (int i = 0; i < kPairs * kCount; ++i) {
      const Eight a = sums[i / kCount * 2][first + i % kCount];
      const Eight b = sums[partner(i / kCount)][first + i % kCount];
      int32x4_t* const own = squares[i / kCount] + i % kCount * 4;
      exchange(own[0] = a.low, own[1] = b.low);
      exchange(own[2] = a.high, own[3] = b.high);
    }
    const int8_t* packed = op.weights + block / 2 * op.block_step + block % 2 * 8 * kBlock;
    const int32_t* offset = op.offsets;
    const int32_t* const end = offset + op.steps;
    do {
      const int64_t at = *offset;
      int8x16_t values[kPairs];
      TG_UNROLL for (int pair = 0; pair < kPairs; ++pair) {
        values[pair] =
            vcombine_s8(vld1_s8(windows[2 * pair] + at), vld1_s8(windows[partner(pair)] + at));
      }
      TG_UNROLL for (int i = 0; i < 4 * kCount; ++i) {
        const int8x16_t weights = vld1q_s8(packed + 16 * i);
        TG_UNROLL for (int pair = 0; pair < kPairs; ++pair) {
          asm("smmla %0.4s, %1.16b, %2.16b"
              : "+w"(squares[pair][i])
              : "w"(values[pair]), "w"(weights));
        }
      }
      packed += kStepBytes;
    } while (++offset != end);
    TG_UNROLL for (int i = 0; i < kPairs * kCount; ++i) {
      int32x4_t* const own = squares[i / kCount] + i % kCount * 4;
      exchange(own[0], own[1]);
      exchange(own[2], own[3]);
      sums[partner(i / kCount)][first + i % kCount] = {own[1], own[3]};
      sums[i / kCount * 2][first + i % kCount] = {own[0], own[2]};
    }
  }
};

}  // namespace

void use_matrix_products(IntegerKernels& set) {
  use_product<Matrices>(set);
  set.quad_step = 8;
}

}  // namespace tegula::kernels::neon
