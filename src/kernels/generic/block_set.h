#pragma once

#include "kernels/decoder.h"
#include "kernels/generic/multiply_add.h"

namespace tegula::kernels {

/// `Dot` has the width `kLanes`, a tile's `kVectors`, and `add<kHas4Bits>(sums, weights, inputs)`,
/// which adds to each lane the products of its four unsigned bytes with the four signed ones at
/// `inputs`. It takes `kByteOffset` off weights of 8 bits.
template <typename Dot>
class BlockSet {
  static constexpr int kLanes = Dot::kLanes;
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;
  using Bits = typename L::Bits;
  using Words = typename L::Words;

  // Far enough to cover the latency of memory, and it crosses pages as the processor does not.
  static constexpr int64_t kFetchAhead = 8192;

  static constexpr int kFewRowsWidth = Dot::kVectors > 1 ? 4 : 2;

  template <typename T>
  TG_INLINE static T load(const void* from) {
    T value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
  }

  // Magnitudes are compared as integers, so that a NaN is the largest.
  static void quantize(const float* in, int64_t block, int64_t blocks, QuantizedRows to,
                       float* rest) {
    constexpr float kShifter = 0x1.8p23F;  // Adding it leaves an integer in the low bits.
    for (int64_t b = 0; b < blocks; ++b) {
      const int64_t first = b * block;
      Bits most{};
      for (int64_t i = first; i < first + block; i += kLanes) {
        const Bits own = Bits(L::load(in + i)) & INT32_MAX;
        most = own > most ? own : most;
      }
      const int32_t top = L::across(most, [](auto x, auto y) { return x > y ? x : y; });
      const auto size = load<float>(&top);
      const bool counts = size >= kLeastBlockSize && size < __builtin_inff();
      const float scale = counts ? size / 127 : size * 0;
      const float inverse = counts ? 127 / size : 0;
      Bits sum{};
      for (int64_t i = first; i < first + block; i += kLanes) {
        const Vector x = counts ? L::load(in + i) : Vector{};
        const Vector shifted = x * inverse + kShifter;
        const Bits steps = Bits(shifted) - Bits(L::all(kShifter));
        sum += steps;
        L::store_bytes(to.steps + i, steps);
        if (rest != nullptr) L::store(rest + i, x - (shifted - kShifter) * scale);
      }
      to.scales[b] = scale;
      to.sums[b] = L::across(sum, [](auto x, auto y) { return x + y; });
    }
  }

  TG_INLINE static Vector scales_at(const WeightPanel& w, int64_t at) {
    if (!w.has_short_scales) return load<Vector>(w.scales + 4 * at);
    return Vector(L::load_shorts(w.scales + 2 * at) << 16);
  }

  template <bool kHas4Bits, int kRows, int kVectors>
  TG_INLINE static void add_block(Bits (&sums)[kRows][kVectors], const uint8_t*& weights,
                                  const int8_t* inputs, int64_t block, int64_t depth) {
    for (const int8_t* const end = inputs + block; inputs != end; weights += 4 * kPanel) {
      TG_UNROLL for (int v = 0; v < kVectors * kLanes; v += 16)
          __builtin_prefetch(weights + kFetchAhead + 4 * v);
      TG_UNROLL for (int half = 0; half < (kHas4Bits ? 2 : 1); ++half, inputs += 4) {
        Words own[kVectors];
        TG_UNROLL for (int v = 0; v < kVectors; ++v) {
          own[v] = load<Words>(weights + 4 * kLanes * v);
          if (kHas4Bits) own[v] = own[v] >> 4 * half & 0x0F0F0F0F;
        }
        TG_UNROLL for (int r = 0; r < kRows; ++r) {
          TG_UNROLL for (int v = 0; v < kVectors; ++v) {
            Dot::template add<kHas4Bits>(sums[r][v], own[v], inputs + r * depth);
          }
        }
        // Loading the weights again leaves the registers to the sums.
        if (kRows > 1) asm("" : "+r"(weights));
      }
    }
  }

  template <bool kHas4Bits, int kRows, int kVectors>
  [[gnu::noinline]] static void tile(const WeightPanel& given, QuantizedRows in, int64_t column,
                                     float* out, int64_t out_step) {
    const WeightPanel w = given;
    const int32_t offset = kHas4Bits ? 0 : Dot::kByteOffset;
    const uint8_t* weights = w.steps + 4 * column;
    Vector totals[kRows][kVectors] = {};
    for (int64_t b = 0; b < w.blocks; ++b) {
      const int64_t at = b * kPanel + column;
      __builtin_prefetch(w.scales + (at + 8 * kPanel) * (w.has_short_scales ? 2 : 4));
      __builtin_prefetch(w.scales + (at + 8 * kPanel + 32) * (w.has_short_scales ? 2 : 4));
      Bits sums[kRows][kVectors];
      if (w.zero_points == nullptr) {
        TG_UNROLL for (int r = 0; r < kRows; ++r) {
          const Bits start = Bits{} + (offset - w.zero_point) * in.sums[r * w.blocks + b];
          TG_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = start;
        }
      } else {
        TG_UNROLL for (int v = 0; v < kVectors; ++v) {
          const Bits each = offset - L::load_bytes(w.zero_points + at + v * kLanes);
          TG_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = each * in.sums[r * w.blocks + b];
        }
      }
      add_block<kHas4Bits>(sums, weights, in.steps + b * w.block, w.block, w.blocks * w.block);
      // The same for these, which a block touches only once.
      if (kRows > 1) asm("" : : "r"(totals) : "memory");
      TG_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Vector scales = scales_at(w, at + v * kLanes);
        TG_UNROLL for (int r = 0; r < kRows; ++r) {
          fused_multiply_add(totals[r][v], __builtin_convertvector(sums[r][v], Vector),
                             scales * in.scales[r * w.blocks + b]);
        }
      }
      if (kRows > 1) asm("" : : "r"(totals) : "memory");
    }
    for (int r = 0; r < kRows; ++r)
      __builtin_memcpy(out + r * out_step + column, totals[r], sizeof totals[r]);
  }

  template <int kRows, int kVectors>
  TG_INLINE static void tiles(const WeightPanel& w, QuantizedRows& in, int64_t& rows, float*& out,
                              int64_t out_step) {
    for (; rows >= kRows; rows -= kRows, out += kRows * out_step) {
      for (int64_t column = 0; column < kPanel; column += kVectors * kLanes)
        (w.has_4_bits ? tile<true, kRows, kVectors> : tile<false, kRows, kVectors>)(w, in, column,
                                                                                    out, out_step);
      const int64_t blocks = kRows * w.blocks;
      in = {in.steps + blocks * w.block, in.scales + blocks, in.sums + blocks};
    }
  }

  static void multiply(const WeightPanel& w, QuantizedRows in, int64_t rows, float* out,
                       int64_t out_step) {
    tiles<kTileRows, Dot::kVectors>(w, in, rows, out, out_step);
    tiles<2, kFewRowsWidth>(w, in, rows, out, out_step);
    tiles<1, kFewRowsWidth>(w, in, rows, out, out_step);
  }

 public:
  static constexpr BlockKernels kKernels = {quantize, multiply};
};

}  // namespace tegula::kernels
