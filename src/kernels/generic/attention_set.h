#pragma once

#include "kernels/generic/curves.h"
#include "kernels/generic/multiply_add.h"

namespace tegula::kernels {

/// Must be compiled without contraction. A tile is `kVectors` wide.
template <int kLanes, int kVectors>
class AttentionSet {
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;
  using Functions = Curves<kLanes, AttentionSet>;

  template <bool kIsHalf, int kRows, int kWidth>
  [[gnu::noinline]] static void tile(const OrderedProduct& op, int64_t row, int64_t column) {
    constexpr int64_t kBytes = kIsHalf ? 2 : 4;
    // A cache is read from one end to the other, but by each head only a page at a time.
    constexpr int64_t kFetchAhead = 4096;
    float* const out = op.out + row * op.out_step + column;
    const float* a = op.a + row * op.a_step;
    const auto* b = static_cast<const uint8_t*>(op.b) + column * kBytes;
    const int64_t a_step = op.a_step;
    const int64_t b_step = op.columns * kBytes;
    Vector sums[kRows][kWidth];
    TG_UNROLL for (int r = 0; r < kRows; ++r) {
      TG_UNROLL for (int v = 0; v < kWidth; ++v) {
        sums[r][v] = op.adds ? L::load(out + r * op.out_step + v * kLanes) : Vector{};
      }
    }
    for (const float* const end = a + op.depth; a != end; ++a, b += b_step) {
      if (kRows < kTileRows) {
        TG_UNROLL for (int at = 0; at < kWidth * kLanes * kBytes; at += 64)
            __builtin_prefetch(b + kFetchAhead + at);
      }
      Vector own[kWidth];
      TG_UNROLL for (int v = 0; v < kWidth; ++v) {
        own[v] = kIsHalf ? L::load_halves(b + 2 * v * kLanes)
                         : L::load(reinterpret_cast<const float*>(b) + v * kLanes);
      }
      TG_UNROLL for (int r = 0; r < kRows; ++r) {
        const Vector x = L::all(a[r * a_step]);
        TG_UNROLL for (int v = 0; v < kWidth; ++v) fused_multiply_add(sums[r][v], x, own[v]);
      }
    }
    TG_UNROLL for (int r = 0; r < kRows; ++r) {
      TG_UNROLL for (int v = 0; v < kWidth; ++v)
          L::store(out + r * op.out_step + v * kLanes, sums[r][v]);
    }
  }

  template <int kRows, int kWidth>
  TG_INLINE static void tiles(const OrderedProduct& op, int64_t& row) {
    for (; row + kRows <= op.rows; row += kRows) {
      int64_t column = 0;
      for (; column + kWidth * kLanes <= op.columns; column += kWidth * kLanes)
        (op.is_half ? tile<true, kRows, kWidth> : tile<false, kRows, kWidth>)(op, row, column);
      if constexpr (kWidth * kLanes > kWidestLanes) {
        constexpr int kNarrow = kWidestLanes / kLanes;
        for (; column < op.columns; column += kWidestLanes)
          (op.is_half ? tile<true, kRows, kNarrow> : tile<false, kRows, kNarrow>)(op, row, column);
      }
    }
  }

  static void product(const OrderedProduct& op) {
    int64_t row = 0;
    tiles<kTileRows, kVectors>(op, row);
    tiles<3, 4>(op, row);
    tiles<1, 4>(op, row);
  }

  static float weigh(float* scores, int64_t count) {
    constexpr int kParts = kWidestLanes / kLanes;
    const auto higher = [](auto x, auto y) { return x > y ? x : y; };
    Vector most[kParts];
    for (Vector& own : most) own = L::all(-__builtin_inff());
    for (int64_t at = 0; at < count; at += kWidestLanes) {
      TG_UNROLL for (int i = 0; i < kParts; ++i) most[i] =
          higher(L::load(scores + at + i * kLanes), most[i]);
    }
    for (const Vector own : most) most[0] = higher(own, most[0]);
    const float highest = L::across(most[0], higher);
    const float top = highest == -__builtin_inff() ? 0 : highest;
    Vector sums[kParts] = {};
    for (int64_t at = 0; at < count; at += kWidestLanes) {
      TG_UNROLL for (int i = 0; i < kParts; ++i) {
        float* const own = scores + at + i * kLanes;
        const Vector weights = Functions::quick_exp(L::load(own) - top);
        L::store(own, weights);
        sums[i] += weights;
      }
    }
    TG_UNROLL for (int half = kParts / 2; half > 0; half /= 2) {
      TG_UNROLL for (int i = 0; i < half; ++i) sums[i] += sums[half + i];
    }
    return L::total(sums[0]);
  }

 public:
  static constexpr AttentionKernels kKernels = {product, weigh, Functions::curve};
};

}  // namespace tegula::kernels
