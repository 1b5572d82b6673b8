#pragma once

#include <cstdint>

// Packs weights, given as one row per output channel, into the blocks that the kernels read.
namespace tegula::kernels {

/// For `PairGemm`. Each row is `runs` runs of `run` values; an odd run ends in `padding`.
void pack_pairs(const int8_t* rows, int64_t channels, int64_t runs, int64_t run, int8_t padding,
                int8_t* to);

/// What `pack_pairs` (a step of 2) or `pack_quads` (4 or 8) is given.
struct PackedBytes {
  int64_t channels, runs, run, step;
  bool is_unsigned;
};
/// For `QuadGemm`, with each run padded to whole steps. Unsigned weights have 128 added.
void pack_quads(const int8_t* rows, const PackedBytes& shape, int8_t padding, int8_t* to);

/// For `FloatConvolution`. Lanes past the last channel become 0.
void pack_floats(const float* rows, int64_t channels, int64_t depth, float* to);

/// The same from one row per input, with `channels` values in each.
void pack_float_columns(const uint8_t* columns, int64_t channels, int64_t depth, float* to);

// Back to rows, for the rare reader that needs the weights as they were.

void unpack_bytes(const int8_t* packed, const PackedBytes& shape, int8_t* rows);

void unpack_floats(const float* packed, int64_t channels, int64_t depth, float* rows);

}  // namespace tegula::kernels
