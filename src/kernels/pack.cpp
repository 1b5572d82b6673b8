#include "kernels/pack.h"

#include <algorithm>
#include <cstring>

#include "kernels/products.h"
#include "kernels/transpose.h"

namespace tegula::kernels {
namespace {

using Pairs = int16_t __attribute__((vector_size(16)));

// Transposes an 8x8 matrix of byte pairs, in three rounds of perfect shuffles.
void transpose_pairs(const int8_t* from, int64_t row_step, int8_t* to) {
  Pairs rows[kBlock];
#pragma GCC unroll 8
  for (int64_t i = 0; i < kBlock; ++i) std::memcpy(&rows[i], from + i * row_step, sizeof(Pairs));
#pragma GCC unroll 3
  for (int round = 0; round < 3; ++round) {
    Pairs mixed[kBlock];
#pragma GCC unroll 4
    for (int64_t i = 0; i < kBlock / 2; ++i) {
      mixed[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
#pragma GCC unroll 8
    for (int64_t i = 0; i < kBlock; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < kBlock; ++i) std::memcpy(to + i * sizeof(Pairs), &rows[i], sizeof(Pairs));
}

}  // namespace

void pack_pairs(const int8_t* rows, int64_t channels, int64_t runs, int64_t run, int8_t padding,
                int8_t* to) {
  const int64_t even_run = run + run % 2;
  const int64_t depth = runs * run;
  for (int64_t first = 0; first < channels; first += kBlock) {
    const int64_t lanes = std::min(kBlock, channels - first);
    for (int64_t r = 0; r < runs; ++r, to += even_run * kBlock) {
      const int8_t* from = rows + first * depth + r * run;
      int64_t i = 0;
      for (; lanes == kBlock && i + 16 <= run; i += 16)
        transpose_pairs(from + i, depth, to + i * kBlock);
      for (; i < even_run; i += 2) {
        for (int64_t lane = 0; lane < lanes; ++lane) {
          to[i * kBlock + 2 * lane] = from[lane * depth + i];
          to[i * kBlock + 2 * lane + 1] = i + 1 < run ? from[lane * depth + i + 1] : padding;
        }
      }
    }
  }
}

void pack_quads(const int8_t* rows, const PackedBytes& shape, int8_t padding, int8_t* to) {
  const auto [channels, runs, run, step, is_unsigned] = shape;
  const int64_t whole = run / step * step;
  const int64_t padded_run = whole < run ? whole + step : run;
  const int64_t depth = runs * padded_run;
  for (int64_t first = 0; first < channels; first += kQuadBlock, to += kQuadBlock * depth) {
    const int64_t lanes = std::min(kQuadBlock, channels - first);
    for (int64_t r = 0; r < runs; ++r) {
      const int8_t* const from = rows + (first * runs + r) * run;
      int8_t* const own = to + r * padded_run * kQuadBlock;
      if (step == 4)
        transpose_words(reinterpret_cast<const uint8_t*>(from), runs * run,
                        reinterpret_cast<uint8_t*>(own), kQuadStepBytes, lanes, run / 4);
      for (int64_t lane = 0; lane < lanes; ++lane) {
        const int8_t* const row = from + lane * runs * run;
        for (int64_t i = 0; step == 8 && i < whole; i += 8)
          std::memcpy(own + i * kQuadBlock + 8 * lane, row + i, 8);
        for (int64_t i = whole; i < padded_run; ++i)
          own[whole * kQuadBlock + step * lane + i - whole] = i < run ? row[i] : padding;
      }
    }
    for (int64_t i = 0; is_unsigned && i < kQuadBlock * depth; ++i) to[i] ^= INT8_MIN;
  }
}

void pack_floats(const float* rows, int64_t channels, int64_t depth, float* to) {
  for (int64_t first = 0; first < channels; first += kFloatBlock, to += kFloatBlock * depth) {
    const int64_t lanes = std::min(kFloatBlock, channels - first);
    if (lanes < kFloatBlock) std::fill_n(to, kFloatBlock * depth, 0);
    transpose_words(reinterpret_cast<const uint8_t*>(rows + first * depth), depth * 4,
                    reinterpret_cast<uint8_t*>(to), kFloatBlock * 4, lanes, depth);
  }
}

void pack_float_columns(const uint8_t* columns, int64_t channels, int64_t depth, float* to) {
  // A few rows at a time, so that both sides are read and written in long runs.
  constexpr int64_t kRows = 32;
  for (int64_t top = 0; top < depth; top += kRows) {
    for (int64_t first = 0; first < channels; first += kFloatBlock) {
      const int64_t lanes = std::min(kFloatBlock, channels - first);
      for (int64_t i = top; i < std::min(top + kRows, depth); ++i) {
        const uint8_t* from = columns + (i * channels + first) * sizeof(float);
        float* const own = to + first * depth + i * kFloatBlock;
        if (lanes == kFloatBlock) {
          std::memcpy(own, from, kFloatBlock * sizeof(float));
        } else {
          std::memcpy(own, from, lanes * sizeof(float));
          std::fill(own + lanes, own + kFloatBlock, 0);
        }
      }
    }
  }
}

void unpack_bytes(const int8_t* packed, const PackedBytes& shape, int8_t* rows) {
  const auto [channels, runs, run, step, is_unsigned] = shape;
  const int64_t lanes = step == 2 ? kBlock : kQuadBlock;
  const int64_t padded_run = (run + step - 1) / step * step;
  for (int64_t channel = 0; channel < channels; ++channel) {
    const int8_t* lane =
        packed + channel / lanes * lanes * runs * padded_run + channel % lanes * step;
    for (int64_t r = 0; r < runs; ++r) {
      for (int64_t i = 0; i < run; ++i) {
        const int64_t within = i & (step - 1);
        const int8_t value = lane[(r * padded_run + i - within) * lanes + within];
        *rows++ = is_unsigned ? static_cast<int8_t>(value ^ INT8_MIN) : value;
      }
    }
  }
}

void unpack_floats(const float* packed, int64_t channels, int64_t depth, float* rows) {
  for (int64_t first = 0; first < channels; first += kFloatBlock) {
    transpose_words(reinterpret_cast<const uint8_t*>(packed + first * depth), kFloatBlock * 4,
                    reinterpret_cast<uint8_t*>(rows + first * depth), depth * 4, depth,
                    std::min(kFloatBlock, channels - first));
  }
}

}  // namespace tegula::kernels
