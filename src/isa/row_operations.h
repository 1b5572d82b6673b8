#pragma once

#include <array>
#include <cstdint>

#include "base/arithmetic.h"
#include "embedded/binary.h"

// The vector operations on rows of 8- or 16-bit values in any mix, and on weights in blocks.
namespace tegula::isa {

struct Rows {
  uint32_t count, length;
};

struct Values {
  uint32_t address, row_step;
  uint16_t bytes;          ///< 1 or 2, signed.
  uint16_t is_single = 0;  ///< One value stands for its whole row.
};

struct Pairs {
  Rows rows;
  std::array<Values, 2> inputs;
  Values output;
  tg_binary arithmetic;
};

/// A function of 16-bit values as straight lines, each over `kSpan` values from the lowest on.
struct Lines {
  static constexpr int64_t kSpan = 128;
  static constexpr int64_t kCount = 65536 / kSpan;
  /// With 16 bits of fraction. The result is rounded down.
  struct Line {
    int32_t start, slope;

    int64_t at(int64_t step) const { return (start + slope * step) >> 16; }
  };

  Rows rows;
  Values input, output;
  uint32_t lines;
  int32_t low, high;
};

/// Looks up the values whose bit patterns are from `first` on, and takes the rest from `others`.
struct TablePart {
  Rows rows;
  Values input, others, output;
  uint32_t table, first, entries;
};

/// To 16 bits. For 8-bit inputs the table is that of `Softmax`. For 16-bit ones it is the curve of
/// the exponential, and then that of the reciprocal.
struct WideSoftmax {
  Rows rows;
  Values input, output;
  uint32_t table;
  int32_t fraction, exponent;
};

/// Gives one value for each row.
struct ReduceRows {
  enum class Kind : uint32_t { kScaledSum, kMax, kMin };
  Rows rows;
  Values input, output;
  Kind kind;
  int32_t rounding, fraction, exponent;
  int32_t input_zero_point, output_zero_point;
};

/// Part of a row of a bilinear resize. Each of `rows` is one output pixel, and its length the
/// channels.
struct Blend {
  /// Pixels of the whole input row, and the weight of the second in 1024ths.
  struct Sample {
    uint16_t first, second;
    int32_t weight;
  };

  Rows rows;
  Values upper, lower, output;
  uint32_t first_pixel, pixels;  ///< That the two inputs hold.
  uint32_t samples;
  int32_t weight;  ///< Of the lower row.
};

/// How a product's two sides are cut into blocks, each with a float32 scale.
struct BlockShape {
  uint32_t blocks, block;
  uint16_t passes;  ///< A second one quantizes what the first left out.
  uint16_t weight_bits;
  int32_t zero_point;  ///< Below 0 if each block has its own.

  int64_t steps() const { return int64_t{blocks} * block; }
  /// Each pass over a row is its steps, and then its scales.
  int64_t pass_bytes() const { return round_up(steps(), 4) + 4 * int64_t{blocks}; }
  int64_t row_bytes() const { return passes * pass_bytes(); }
  /// An output's weights are unsigned steps, low half first; scales; and any zero points.
  int64_t weight_step_bytes() const { return round_up(divide_up(steps() * weight_bits, 8), 4); }
  int64_t weight_bytes() const {
    return weight_step_bytes() + 4 * int64_t{blocks} + (zero_point < 0 ? round_up(blocks, 4) : 0);
  }
};

/// From float32.
struct QuantizeBlocks {
  Rows rows;
  uint32_t input, output;
  BlockShape shape;
};

/// To float32. The length of `rows` counts outputs.
struct MultiplyBlocks {
  Rows rows;
  uint32_t input, weights, output;
  BlockShape shape;
};

}  // namespace tegula::isa
